# Tell Home Assistant when GPS L1 and Galileo E1 are jammed; see docs/recipes.md.
pipelines:
  - name: gnss
    source:
      type: soapy
      device: driver=rtlsdr
      sample_rate: 2.4M
      center_frequency: 1575.42M
      gain: 30                      # a fixed gain: under auto, the radio would hide the jammer
      remove_dc: true
      # bias_tee: true              # for an active antenna
    fft: {size: 512}
    alarms:
      # Set `above` some 10 dB over the level that the alarm shows on a quiet day.
      - {name: jammer, center_frequency: 1575.42M, bandwidth: 2M, above: -30, for: 2s}
    outputs:
      - type: mqtt
        url: mqtt://homeassistant.local:1883
        # username: attic
        # password_file: mqtt.secret
        discovery: true

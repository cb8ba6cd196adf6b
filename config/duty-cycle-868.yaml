# Time on the air in Europe's 868 MHz band, over the last hour; see docs/recipes.md.
pipelines:
  - name: srd868
    source:
      type: soapy
      device: driver=rtlsdr
      sample_rate: 2.4M
      center_frequency: 868.65M     # between two sub-bands, so that the DC spike is in none
      gain: 30
      remove_dc: true
    fft: {size: 512}
    spectrum: {interval: 5ms}       # a burst must last three spectra
    detect:
      occupancy_window: 1h
      channels:
        - {name: 868.0-868.6, start: 868M, stop: 868.6M}        # 1% for each device
        - {name: 868.7-869.2, start: 868.7M, stop: 869.2M}      # 0.1%
        - {name: 869.4-869.65, start: 869.4M, stop: 869.65M}    # 10%
        - {name: lora, first: 868.1M, last: 868.5M, step: 200k, bandwidth: 125k}
    outputs:
      - type: mqtt
        url: mqtt://homeassistant.local:1883
        events: [floor_changed]     # the figures are enough, without an event for each burst
        interval: 1 min
        discovery: true

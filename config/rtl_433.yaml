# Decode each signal in 2 MHz with rtl_433, which prints JSON; see docs/recipes.md.
pipelines:
  - name: ism433
    source:
      type: soapy
      device: driver=rtlsdr
      sample_rate: 2M
      center_frequency: 434.2M      # away from 433.92 MHz, where most sensors are
      gain: 30
      remove_dc: true
    fft: {size: 1024}
    spectrum: {interval: 50ms}
    detect: {threshold: 10}
    outputs:
      - type: iq
        path: clips/                # under systemd, /var/lib/spectrad/clips/
        sample_rate: 250k
        max_size: 200 MB
      - type: exec
        events: [clip]
        command: [rtl_433, -r, "{path}", -F, json]
        max_children: 2
        timeout: 20s

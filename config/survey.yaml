# Sweeps two bands with an RTL stick, for as long as the disk's cap allows: see docs/survey.md.
# It needs SoapySDR's module: sudo apt install soapysdr-module-rtlsdr
pipelines:
  - name: survey
    source:
      type: soapy
      device: driver=rtlsdr
      sample_rate: 2.4M
      gain: 29.7                    # fixed, so that one hour's levels compare with another's
    sweep:
      ranges: [{start: 118M, stop: 174M}, {start: 430M, stop: 440M}]
      interval: 10s
    fft: {bin_width: 12.5k}
    detect: {threshold: 10}
    outputs:
      - type: csv
        path: /var/lib/spectrad/survey.csv   # the only folder that the service may write in
        rotate_every: day
        max_size: 4 GB              # about ten days
      - type: jsonl
        path: /var/lib/spectrad/signals.jsonl
        max_size: 200 MB
      - type: history               # for scrolling back on the page, and `spectrad report`
        path: /var/lib/spectrad/survey.db
        max_size: 1 GB
      - type: zmq                   # for `spectrad watch`
        bind: tcp://127.0.0.1:5555
control: {bind: ipc:///run/spectrad/control}
http: {listen: 127.0.0.1:8080}

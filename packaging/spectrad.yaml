# The config of spectrad.service. As installed, it publishes a simulated band: see it with
#   spectrad watch
# To use a radio, replace the source, then run
#   sudo systemctl reload spectrad
# A file NAME.yaml beside this one is the config of spectrad@NAME.service.
pipelines:
  - name: demo
    source:
      type: simulated
      # type: soapy                 # a USB radio; install its module: soapysdr-module-rtlsdr
      # device: driver=rtlsdr
      # type: rtl_tcp               # or a stick behind rtl_tcp
      # address: 127.0.0.1:1234
      # gain: 30                    # of either radio: dB, or auto
      sample_rate: 2.4M
      center_frequency: 100M
    fft: {size: 2048, window: hann, overlap: 0.5}
    spectrum: {interval: 100ms}
    outputs:
      - type: zmq
        bind: tcp://127.0.0.1:5555  # this machine only; tcp://*:5555 is open to the network
control: {bind: ipc:///run/spectrad/control}  # for `spectrad ctl`; /run/spectrad-NAME/ in NAME.yaml
# http: {listen: 127.0.0.1:8080}              # /metrics and /healthz

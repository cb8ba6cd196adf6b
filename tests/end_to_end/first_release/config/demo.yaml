# What `spectrad run` does with no config, with the defaults written out.
# Try a change without editing: spectrad run config/demo.yaml --set pipelines.0.fft.size=8192
compute:
  backend: auto                   # a GPU that passes its self-test, else the CPU
pipelines:
  - name: demo                    # subscribe to "spectrum/demo/mean/"
    source:
      type: simulated             # noise, carriers, wide FM, bursts and a drifting tone
      sample_rate: 2.4M
      center_frequency: 100M
      seed: 1
    fft:
      size: 2048                  # or bin_width: 1 kHz
      window: hann
      overlap: 50%
    spectrum:
      interval: 100ms             # or average: 64, in frames
      traces: [mean]              # mean, max, min
      scale: power                # power (dBFS) or density (dBFS/Hz)
    outputs:
      - type: zmq
        bind: tcp://127.0.0.1:5555
http:
  listen: 127.0.0.1:8080          # the page, /metrics and /healthz
  optional: true                  # run without them if the port is busy

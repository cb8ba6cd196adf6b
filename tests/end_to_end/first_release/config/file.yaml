# Every spectrum of a raw capture, as fast as the subscriber takes them.
# The daemon waits for a subscriber, and exits when the file has ended.
pipelines:
  - name: ism433
    source:
      type: file
      path: capture.cu8           # relative to this file
      format: cu8                 # cu8, cs8, cs16 or cf32
      sample_rate: 2.4M
      center_frequency: 433.92M
    spectrum:
      average: 64
      traces: [mean, max]         # max shows bursts that the mean would bury
    outputs:
      - type: zmq
        bind: tcp://127.0.0.1:5555
        lossless: true

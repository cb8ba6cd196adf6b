# What is transmitting? Signal events and channel occupancy; see docs/signals.md.
# It runs as it is, on the simulated band. For a radio, take the source of soapy.yaml.
#   spectrad watch --json | grep '"event/'
pipelines:
  - name: band
    source: {type: simulated, sample_rate: 2.4M, center_frequency: 100M}
    spectrum: {interval: 50ms}
    detect:
      threshold: 10                 # dB over the noise floor
      min_duration: 100ms
      ignore:
        - {start: 98.9M, stop: 99M}
      channels:                     # power and occupancy, in status and /metrics
        - {name: beacon, center_frequency: 100.3M, bandwidth: 25k}
        - {name: sensors, start: 100.6M, stop: 101.1M}
      occupancy_window: 1 min
    outputs:
      - {type: zmq, bind: "tcp://127.0.0.1:5555"}
      # - {type: jsonl, path: signals.jsonl}
http: {listen: "127.0.0.1:8080"}

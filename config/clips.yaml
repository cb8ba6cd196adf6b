# Keep the samples of each signal, for rtl_433, inspectrum or GNU Radio; see docs/recordings.md.
# It runs as it is, on the simulated band. For a radio, take the source of soapy.yaml.
#   spectrad ctl capture --last 2s --endpoint ipc:///tmp/spectrad-clips
pipelines:
  - name: band
    source: {type: simulated, sample_rate: 2.4M, center_frequency: 433.5M}
    spectrum: {interval: 50ms}
    detect: {threshold: 10}
    outputs:
      - {type: zmq, bind: "tcp://127.0.0.1:5555"}
      - type: iq
        path: clips/                # beside this file
        trigger: signal             # or manual, for ctl capture alone
        before: 100ms
        after: 100ms
        sample_rate: 250k           # without it, the whole band as the radio gave it
        max_size: 200 MB            # the oldest clips are deleted
control: {bind: "ipc:///tmp/spectrad-clips"}

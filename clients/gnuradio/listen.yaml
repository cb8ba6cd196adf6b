# One channel's samples for listen.grc, while the wide view goes on. See docs/clients.md.
pipelines:
  - name: wide
    source: {type: simulated, sample_rate: 2.4M, center_frequency: 100M}  # Put your radio here.
    outputs:
      - {type: zmq, bind: "tcp://127.0.0.1:5555"}
  - name: channel
    # A zoom's rate is 1.28 times its span: 16 kS/s, the flowgraph's `sample_rate_hz`.
    # `spectrad ctl tune` moves it, if the config has `control`.
    source: {from: wide, center_frequency: 100.3M, span: 12.5k}
    outputs:
      - {type: zmq, bind: "tcp://127.0.0.1:5556", framing: iq, pass_tags: true}

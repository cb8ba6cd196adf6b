# Spectra for spectrum.grc. Raw messages have no header, so the flowgraph's `center_hz`,
# `sample_rate_hz` and `bins` must agree with this file. See docs/clients.md.
pipelines:
  - name: demo
    source:
      type: simulated
      sample_rate: 2.4M
      center_frequency: 100M
    fft: {size: 2048}
    outputs:
      - type: zmq
        bind: tcp://127.0.0.1:5556
        framing: raw                # only the float32 values
        trace: mean
      - type: zmq                   # for `spectrad watch`, and for status and events
        bind: tcp://127.0.0.1:5555

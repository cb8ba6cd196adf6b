# One RTL stick, seen twice: a quick wide view, and a slow fine one.
pipelines:
  - name: wide
    source: {type: soapy, device: "driver=rtlsdr", sample_rate: 2.4M, center_frequency: 144.9M, gain: 30}
    outputs: [{type: zmq, bind: "tcp://127.0.0.1:5555"}]
  - name: fine
    source: {from: wide}
    fft: {size: 65536}
    spectrum: {interval: 2s}
http: {listen: "127.0.0.1:8080"}

# Two pipelines on one endpoint. Subscribers tell them apart by topic.
node: attic                       # ends every topic; by default the host name
pipelines:
  - name: quick                   # coarse and frequent, to catch bursts
    source: &band {type: simulated, sample_rate: 2.4M, center_frequency: 100M}
    fft: {size: 256}
    spectrum: {interval: 20ms, traces: [max]}
    outputs: &outputs
      - {type: zmq, bind: "tcp://127.0.0.1:5555"}
  - name: fine                    # narrow bins and a long average, to measure the noise
    source: *band
    fft: {size: 65536, window: blackman-harris}
    spectrum: {interval: 2 s, scale: density}
    outputs: *outputs

# Two bands, swept every two seconds. It runs as it is, on the simulated radio.
# For a real one, take the source of soapy.yaml or rtl_tcp.yaml without its center_frequency.
pipelines:
  - name: vhf
    source: {type: simulated, sample_rate: 2.4M}
    sweep:
      ranges:
        - {start: 88M, stop: 108M}
        - {start: 144M, stop: 148M}
      interval: 2s
    fft: {bin_width: 5k}
    outputs:
      - {type: zmq, bind: "tcp://127.0.0.1:5555"}
http: {listen: "127.0.0.1:8080"}

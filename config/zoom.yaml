# A close look at one carrier, beside the whole band.
# It runs as it is, on the simulated band. For a radio, take the source of soapy.yaml.
#   spectrad ctl tune --endpoint tcp://127.0.0.1:5556 --pipeline close --frequency 100.4125M
pipelines:
  - name: wide
    source: {type: simulated, sample_rate: 2.4M, center_frequency: 100M}
  - name: close
    source: {from: wide, center_frequency: 100.3M, span: 2k}
    fft: {bin_width: 1}             # frames of 1 s
    outputs:
      - {type: zmq, bind: "tcp://127.0.0.1:5555"}
control: {bind: "tcp://127.0.0.1:5556"}
http: {listen: "127.0.0.1:8080"}

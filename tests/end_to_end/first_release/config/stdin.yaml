# Samples from another program:
#   rtl_sdr -f 1090M -s 2M - | spectrad run config/stdin.yaml
pipelines:
  - name: adsb
    source:
      type: file
      path: "-"
      format: cu8
      sample_rate: 2M
      center_frequency: 1090M
      remove_dc: true             # takes out the spike in the middle
    fft: {bin_width: 1 kHz}
    outputs:
      - type: zmq
        bind: tcp://127.0.0.1:5555

# Raw samples in UDP datagrams, with no header. Each datagram holds whole samples. For example:
#   rtl_sdr -f 433.92M -s 1024k - | socat -u -b 1472 - UDP-SENDTO:127.0.0.1:5001
# See docs/radios.md.
pipelines:
  - name: datagrams
    source:
      type: udp
      listen: 127.0.0.1:5001        # 0.0.0.0:5001 takes datagrams from any machine
      format: cu8
      sample_rate: 1024k
      center_frequency: 433.92M
    outputs:
      - type: zmq
        bind: tcp://127.0.0.1:5555

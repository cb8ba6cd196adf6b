# An RTL-SDR stick behind rtl_tcp, on this machine or another. Start the server with:
#   rtl_tcp -a 127.0.0.1 -p 1234
# A setting that is left out stays as the server has it. See docs/radios.md.
pipelines:
  - name: fm
    source:
      type: rtl_tcp
      address: 127.0.0.1:1234
      sample_rate: 2.4M
      center_frequency: 100M
      gain: 30                      # dB, set to the tuner's nearest step; or auto
      ppm: 0                        # the crystal's error
      bias_tee: false               # true puts power on the antenna cable
      direct_sampling: off          # q for short wave on an RTL-SDR Blog V3
      # frequency_offset: -125M     # behind an upconverter that adds 125 MHz
    outputs:
      - type: zmq
        bind: tcp://127.0.0.1:5555

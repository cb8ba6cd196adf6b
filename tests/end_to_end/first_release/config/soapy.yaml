# A USB radio, through SoapySDR. Install its module first, for example:
#   sudo apt install soapysdr-module-rtlsdr
# `spectrad doctor` lists the radios found, each with a value for `device`. See docs/radios.md.
pipelines:
  - name: ism433
    source:
      type: soapy
      device: driver=rtlsdr         # or driver=airspy, driver=hackrf; add ,serial=... to pick one
      sample_rate: 2.4M
      center_frequency: 433.92M
      gain: 30                      # dB, or auto; levels are comparable only at a fixed gain
      remove_dc: true               # takes out the spike at the centre
      # ppm: -12                    # the crystal's error
      # bias_tee: true              # puts power on the antenna cable
      # antenna: RX
      # bandwidth: 2M               # the analogue filter
      # channel: 0
      # gains: {LNA: 24, VGA: 20}   # single stages, by the driver's names
      # settings: {direct_samp: 2}  # the driver's own settings
    outputs:
      - type: zmq
        bind: tcp://127.0.0.1:5555

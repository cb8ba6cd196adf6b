# Samples from a GNU Radio flowgraph that ends in a ZMQ PUB Sink. Turn the sink's "Pass Tags" on:
# loss is then counted exactly, and the axis follows rx_freq. See docs/radios.md.
pipelines:
  - name: flowgraph
    source:
      type: zmq
      connect: tcp://127.0.0.1:5000 # the sink's address
      format: cf32                  # GNU Radio's "complex"
      sample_rate: 1M               # until an rx_rate tag says otherwise
      center_frequency: 145M        # until an rx_freq tag says otherwise
      # key: iq                     # takes only messages whose key begins so
      # vector_length: 1024         # the sink's "Vec Length"
    outputs:
      - type: zmq
        bind: tcp://127.0.0.1:5555

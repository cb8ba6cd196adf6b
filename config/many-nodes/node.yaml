# One of many boards. The same file serves on each, since `node` defaults to the host name.
# docs/operating.md has the whole picture.
pipelines:
  - name: ism433
    source: {type: simulated, sample_rate: 250k, center_frequency: 433.92M}  # Put your radio here.
    outputs:
      - type: zmq
        connect: tcp://127.0.0.1:5556  # The proxy's side for nodes.
        # On a mobile link, add: interval: 2s, bins: 512, dtype: u8, queue: 4
        # curve: {secret_key: node.key_secret, server_key: proxy.key}

# For a Prometheus on another machine, listen on 0.0.0.0:8080.
http: {listen: 127.0.0.1:8080}

global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: spectrad
    static_configs:
      - targets:  # Each node's `http.listen`. A name such as attic.example.org must be in its `http.hosts`.
          - 127.0.0.1:8080

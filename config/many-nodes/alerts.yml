groups:
  - name: spectrad
    rules:
      - alert: SpectradDown
        expr: up{job="spectrad"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} does not answer"}

      - alert: SpectradPipelineUnhealthy
        expr: spectrad_healthy == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.pipeline }} has spectra that are wrong, missing or not stored"}

      - alert: SpectradBadData
        expr: spectrad_data_problem == 1
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "The samples of {{ $labels.pipeline }} are no good; /healthz says why"}

      - alert: SpectradLogFailing
        expr: spectrad_log_failing == 1 or spectrad_history_failing == 1
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.path }} cannot be written; /healthz says why"}

      - alert: SpectradNotConnected
        expr: spectrad_endpoint_failing == 1
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} cannot reach {{ $labels.address }}"}

      - alert: SpectradLosingRecords
        expr: increase(spectrad_log_records_dropped_total[1h]) > 0
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.path }} is missing records"}

      - alert: SpectradRestarting
        expr: changes(spectrad_start_time_seconds[1h]) > 3
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} keeps restarting"}

      - alert: SpectradLosingSamples
        expr: rate(spectrad_samples_lost_total[5m]) / spectrad_sample_rate_hertz > 0.001
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.pipeline }} loses more than 0.1% of its samples"}

      - alert: SpectradRadioFlapping
        expr: increase(spectrad_reconnects_total[1h]) > 5
        labels: {severity: warning}
        annotations: {summary: "The radio of {{ $labels.pipeline }} keeps dropping out"}

      - alert: SpectradClipping
        expr: avg_over_time(spectrad_clipped_ratio[10m]) > 0.001
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.pipeline }} is clipping; lower the gain"}

      - alert: SpectradGpuFailed
        expr: increase(spectrad_failovers_total[1h]) > 0
        labels: {severity: warning}
        annotations: {summary: "The CPU took {{ $labels.pipeline }} over from the GPU"}

      - alert: SpectradReloadRefused
        expr: spectrad_last_reload_refused == 1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} is not running the config on its disk"}

      # A Tinker Board throttles at 80 C.
      - alert: SpectradHot
        expr: max without (zone, type) (spectrad_temperature_celsius) > 78
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} is close to throttling"}

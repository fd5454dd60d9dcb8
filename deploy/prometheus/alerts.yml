# These expect one job for each set of replicas, with a name that starts with "tokenfeed".
groups:
  - name: tokenfeed-service
    rules:
      - alert: TokenfeedDown
        expr: up{job=~"tokenfeed.*"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped. See its log."

      - alert: TokenfeedRestarting
        expr: changes(process_start_time_seconds{job=~"tokenfeed.*"}[30m]) > 2
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} restarted {{ $value }} times in 30 minutes. Check its memory limit."

      - alert: TokenfeedSheddingCalls
        expr: |
          sum by (job) (rate(tokenfeed_calls_total{code="UNAVAILABLE"}[5m]))
            / sum by (job) (rate(tokenfeed_calls_total[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} turns away {{ $value | humanizePercentage }} of its calls. Add replicas."

      - alert: TokenfeedSmallCallsWait
        expr: |
          histogram_quantile(0.99, rate(tokenfeed_queue_wait_seconds_bucket{lane="small"}[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Small calls on {{ $labels.instance }} wait up to {{ $value | humanizeDuration }}. It lacks CPU."

      - alert: TokenfeedLargeCallsWait
        expr: |
          histogram_quantile(0.99, rate(tokenfeed_queue_wait_seconds_bucket{lane="large"}[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Large calls on {{ $labels.instance }} wait up to {{ $value | humanizeDuration }} for each turn. It lacks CPU."

      # The histogram counts only waits for a worker, and only once they end. These three see waits that go on.
      # The age falls to zero as each wait ends, so they take a maximum, over less time than `for`.
      - alert: TokenfeedWorkStarved
        expr: max_over_time(tokenfeed_longest_wait_seconds{cause="worker"}[2m]) > 5
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Work on {{ $labels.instance }} has had no worker for {{ $value | humanizeDuration }}. It is overloaded or stuck."

      - alert: TokenfeedDiskStalled
        expr: max_over_time(tokenfeed_longest_wait_seconds{cause="disk"}[2m]) > 30
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has waited {{ $value | humanizeDuration }} for a file or a lock. Check --data-root and --cache-dir."

      - alert: TokenfeedEpochLoadStalled
        expr: max_over_time(tokenfeed_longest_wait_seconds{cause="dataset"}[2m]) > 120
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "An epoch load on {{ $labels.instance }} has made no progress for {{ $value | humanizeDuration }}. Its trainers are waiting."

      - alert: TokenfeedTokenizersFailing
        expr: tokenfeed_tokenizers_failing > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot load all of its --tokenizers-file. See its log."

      - alert: TokenfeedTlsFilesUnusable
        expr: tokenfeed_tls_reload_failing > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} serves its last good certificate, which will expire. See its log."

      - alert: TokenfeedNearMemoryLimit
        expr: avg_over_time(tokenfeed_memory_bytes[5m]) / tokenfeed_usable_memory_bytes > 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} uses {{ $value | humanizePercentage }} of the memory that it may use. Raise its memory limit, or add replicas."

      - alert: TokenfeedNearByteLimit
        expr: avg_over_time(tokenfeed_inflight_bytes[5m]) / tokenfeed_max_inflight_bytes > 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} uses {{ $value | humanizePercentage }} of --max-inflight-bytes."

      - alert: TokenfeedNearStreamLimit
        expr: avg_over_time(tokenfeed_open_streams[5m]) / tokenfeed_max_streams > 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} uses {{ $value | humanizePercentage }} of --max-streams."

  # Calls succeed, but the model may not get the data that its owner expects.
  - name: tokenfeed-data
    rules:
      - alert: TokenfeedTokenizersDiffer
        expr: count by (job, tokenizer) (group by (job, tokenizer, fingerprint) (tokenfeed_tokenizer_info)) > 1
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "Replicas of {{ $labels.job }} have {{ $value }} versions of {{ $labels.tokenizer }}. Pin its revision."

      - alert: TokenfeedTruncatingTokens
        expr: |
          sum by (job, tokenizer) (rate(tokenfeed_truncated_tokens_total[15m]))
            / sum by (job, tokenizer) (rate(tokenfeed_tokens_total[15m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the tokens of {{ $labels.tokenizer }} are cut off."

      - alert: TokenfeedUnknownTokens
        expr: |
          sum by (job, tokenizer) (rate(tokenfeed_unknown_tokens_total[15m]))
            / sum by (job, tokenizer) (rate(tokenfeed_tokens_total[15m])) > 0.01
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the tokens of {{ $labels.tokenizer }} are unknown. It may not suit the text."

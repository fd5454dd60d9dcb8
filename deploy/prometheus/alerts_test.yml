# For `promtool test rules`. In each case, one subject is over the threshold and another is not.
rule_files:
  - alerts.yml

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="tokenfeed", instance="a"}', values: "1 0x10"}
      - {series: 'up{job="tokenfeed", instance="b"}', values: "1 0 0 1x8"}
      - {series: 'up{job="other", instance="c"}', values: "0x11"}
    alert_rule_test:
      - {alertname: TokenfeedDown, eval_time: 5m}
      - alertname: TokenfeedDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: tokenfeed, instance: a, severity: critical}
            exp_annotations: {summary: a cannot be scraped. See its log.}

  - interval: 1m
    input_series:
      - {series: 'process_start_time_seconds{job="tokenfeed", instance="a"}', values: "0 50 110 170x40"}
      - {series: 'process_start_time_seconds{job="tokenfeed", instance="b"}', values: "0 50 110x41"}
      - {series: 'process_start_time_seconds{job="other", instance="c"}', values: "0+60x43"}
    alert_rule_test:
      - alertname: TokenfeedRestarting
        eval_time: 5m
        exp_alerts:
          - exp_labels: {job: tokenfeed, instance: a, severity: warning}
            exp_annotations: {summary: a restarted 3 times in 30 minutes. Check its memory limit.}
      - {alertname: TokenfeedRestarting, eval_time: 35m}

  - interval: 1m
    input_series:
      - {series: 'tokenfeed_calls_total{job="a", method="Encode", code="OK"}', values: "0+94x20"}
      - {series: 'tokenfeed_calls_total{job="a", method="Pack", code="UNAVAILABLE"}', values: "0+6x20"}
      - {series: 'tokenfeed_calls_total{job="b", method="Encode", code="NOT_FOUND"}', values: "0+96x20"}
      - {series: 'tokenfeed_calls_total{job="b", method="Encode", code="UNAVAILABLE"}', values: "0+4x20"}
      - {series: 'tokenfeed_calls_total{job="idle", method="Encode", code="UNAVAILABLE"}', values: "7x20"}
    alert_rule_test:
      - {alertname: TokenfeedSheddingCalls, eval_time: 10m}
      - alertname: TokenfeedSheddingCalls
        eval_time: 12m
        exp_alerts:
          - exp_labels: {job: a, severity: critical}
            exp_annotations: {summary: a turns away 6% of its calls. Add replicas.}

  - interval: 1m
    input_series:
      - {series: 'tokenfeed_queue_wait_seconds_bucket{instance="a", lane="small", le="0.03"}', values: "0+98x20"}
      - {series: 'tokenfeed_queue_wait_seconds_bucket{instance="a", lane="small", le="0.1"}', values: "0+100x20"}
      - {series: 'tokenfeed_queue_wait_seconds_bucket{instance="a", lane="small", le="+Inf"}', values: "0+100x20"}
      - {series: 'tokenfeed_queue_wait_seconds_bucket{instance="b", lane="small", le="0.03"}', values: "0+100x20"}
      - {series: 'tokenfeed_queue_wait_seconds_bucket{instance="b", lane="small", le="+Inf"}', values: "0+100x20"}
      - {series: 'tokenfeed_queue_wait_seconds_bucket{instance="b", lane="large", le="1"}', values: "0+100x20"}
      - {series: 'tokenfeed_queue_wait_seconds_bucket{instance="b", lane="large", le="+Inf"}', values: "0+100x20"}
    alert_rule_test:
      - {alertname: TokenfeedSmallCallsWait, eval_time: 10m}
      - alertname: TokenfeedSmallCallsWait
        eval_time: 12m
        exp_alerts:
          - exp_labels: {instance: a, lane: small, severity: warning}
            exp_annotations: {summary: Small calls on a wait up to 65ms. It lacks CPU.}

  - interval: 1m
    input_series:
      - {series: 'tokenfeed_queue_wait_seconds_bucket{instance="a", lane="large", le="1"}', values: "0+98x20"}
      - {series: 'tokenfeed_queue_wait_seconds_bucket{instance="a", lane="large", le="2.5"}', values: "0+100x20"}
      - {series: 'tokenfeed_queue_wait_seconds_bucket{instance="a", lane="large", le="+Inf"}', values: "0+100x20"}
      - {series: 'tokenfeed_queue_wait_seconds_bucket{instance="b", lane="large", le="1"}', values: "0+100x20"}
      - {series: 'tokenfeed_queue_wait_seconds_bucket{instance="b", lane="large", le="+Inf"}', values: "0+100x20"}
      - {series: 'tokenfeed_queue_wait_seconds_bucket{instance="b", lane="small", le="2.5"}', values: "0+100x20"}
      - {series: 'tokenfeed_queue_wait_seconds_bucket{instance="b", lane="small", le="+Inf"}', values: "0+100x20"}
    alert_rule_test:
      - {alertname: TokenfeedLargeCallsWait, eval_time: 10m}
      - alertname: TokenfeedLargeCallsWait
        eval_time: 12m
        exp_alerts:
          - exp_labels: {instance: a, lane: large, severity: warning}
            exp_annotations: {summary: Large calls on a wait up to 1.75s for each turn. It lacks CPU.}

  # Long waits that keep coming back count, though some scrapes fall between them.
  - interval: 1m
    input_series:
      - {series: 'tokenfeed_longest_wait_seconds{instance="a", cause="worker"}', values: "0 6 0 6 0 6 0 6"}
      - {series: 'tokenfeed_longest_wait_seconds{instance="b", cause="worker"}', values: "4x10"}
      - {series: 'tokenfeed_longest_wait_seconds{instance="b", cause="disk"}', values: "600x10"}
      - {series: 'tokenfeed_longest_wait_seconds{instance="once", cause="worker"}', values: "0 600 0x8"}
    alert_rule_test:
      - {alertname: TokenfeedWorkStarved, eval_time: 5m}
      - alertname: TokenfeedWorkStarved
        eval_time: 6m
        exp_alerts:
          - exp_labels: {instance: a, cause: worker, severity: critical}
            exp_annotations: {summary: Work on a has had no worker for 6s. It is overloaded or stuck.}

  - interval: 1m
    input_series:
      - {series: 'tokenfeed_longest_wait_seconds{instance="a", cause="disk"}', values: "0 31+60x9"}
      - {series: 'tokenfeed_longest_wait_seconds{instance="b", cause="disk"}', values: "29x10"}
      - {series: 'tokenfeed_longest_wait_seconds{instance="b", cause="dataset"}', values: "600x10"}
      - {series: 'tokenfeed_longest_wait_seconds{instance="once", cause="disk"}', values: "0 600 0x8"}
    alert_rule_test:
      - {alertname: TokenfeedDiskStalled, eval_time: 5m}
      - alertname: TokenfeedDiskStalled
        eval_time: 6m
        exp_alerts:
          - exp_labels: {instance: a, cause: disk, severity: warning}
            exp_annotations: {summary: a has waited 5m 31s for a file or a lock. Check --data-root and --cache-dir.}

  - interval: 1m
    input_series:
      - {series: 'tokenfeed_longest_wait_seconds{instance="a", cause="dataset"}', values: "61+60x10"}
      - {series: 'tokenfeed_longest_wait_seconds{instance="b", cause="dataset"}', values: "119x10"}
      - {series: 'tokenfeed_longest_wait_seconds{instance="b", cause="worker"}', values: "600x10"}
      - {series: 'tokenfeed_longest_wait_seconds{instance="once", cause="dataset"}', values: "0 600 0x8"}
    alert_rule_test:
      - {alertname: TokenfeedEpochLoadStalled, eval_time: 5m}
      - alertname: TokenfeedEpochLoadStalled
        eval_time: 6m
        exp_alerts:
          - exp_labels: {instance: a, cause: dataset, severity: warning}
            exp_annotations: {summary: An epoch load on a has made no progress for 7m 1s. Its trainers are waiting.}

  - interval: 1m
    input_series:
      - {series: 'tokenfeed_memory_bytes{instance="a"}', values: "920x20"}
      - {series: 'tokenfeed_usable_memory_bytes{instance="a"}', values: "1000x20"}
      - {series: 'tokenfeed_memory_bytes{instance="b"}', values: "1560x20"}
      - {series: 'tokenfeed_usable_memory_bytes{instance="b"}', values: "2000x20"}
    alert_rule_test:
      - {alertname: TokenfeedNearMemoryLimit, eval_time: 9m}
      - alertname: TokenfeedNearMemoryLimit
        eval_time: 10m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations: {summary: "a uses 92% of the memory that it may use. Raise its memory limit, or add replicas."}

  - interval: 1m
    input_series:
      - {series: 'tokenfeed_inflight_bytes{instance="a"}', values: "850x20"}
      - {series: 'tokenfeed_max_inflight_bytes{instance="a"}', values: "1000x20"}
      - {series: 'tokenfeed_inflight_bytes{instance="b"}', values: "1500x20"}
      - {series: 'tokenfeed_max_inflight_bytes{instance="b"}', values: "2000x20"}
      - {series: 'tokenfeed_open_streams{instance="a"}', values: "15x20"}
      - {series: 'tokenfeed_max_streams{instance="a"}', values: "20x20"}
      - {series: 'tokenfeed_open_streams{instance="b"}', values: "9x20"}
      - {series: 'tokenfeed_max_streams{instance="b"}', values: "10x20"}
    alert_rule_test:
      - {alertname: TokenfeedNearByteLimit, eval_time: 9m}
      - alertname: TokenfeedNearByteLimit
        eval_time: 10m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations: {summary: a uses 85% of --max-inflight-bytes.}
      - {alertname: TokenfeedNearStreamLimit, eval_time: 9m}
      - alertname: TokenfeedNearStreamLimit
        eval_time: 10m
        exp_alerts:
          - exp_labels: {instance: b, severity: warning}
            exp_annotations: {summary: b uses 90% of --max-streams.}

  - interval: 1m
    input_series:
      - {series: 'tokenfeed_tokenizer_info{job="a", instance="1", tokenizer="gpt2", fingerprint="x"}', values: "1x20"}
      - {series: 'tokenfeed_tokenizer_info{job="a", instance="2", tokenizer="gpt2", fingerprint="y"}', values: "1x20"}
      - {series: 'tokenfeed_tokenizer_info{job="a", instance="1", tokenizer="bert", fingerprint="z"}', values: "1x20"}
      - {series: 'tokenfeed_tokenizer_info{job="a", instance="2", tokenizer="bert", fingerprint="z"}', values: "1x20"}
      - {series: 'tokenfeed_tokenizer_info{job="b", instance="3", tokenizer="bert", fingerprint="w"}', values: "1x20"}
    alert_rule_test:
      - {alertname: TokenfeedTokenizersDiffer, eval_time: 14m}
      - alertname: TokenfeedTokenizersDiffer
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: a, tokenizer: gpt2, severity: critical}
            exp_annotations: {summary: Replicas of a have 2 versions of gpt2. Pin its revision.}

  - interval: 1m
    input_series:
      - {series: 'tokenfeed_tokens_total{job="a", tokenizer="gpt2"}', values: "0+1000x20"}
      - {series: 'tokenfeed_truncated_tokens_total{job="a", tokenizer="gpt2"}', values: "0+120x20"}
      - {series: 'tokenfeed_unknown_tokens_total{job="a", tokenizer="gpt2"}', values: "0+8x20"}
      - {series: 'tokenfeed_tokens_total{job="a", tokenizer="bert"}', values: "0+1000x20"}
      - {series: 'tokenfeed_truncated_tokens_total{job="a", tokenizer="bert"}', values: "0+80x20"}
      - {series: 'tokenfeed_unknown_tokens_total{job="a", tokenizer="bert"}', values: "0+12x20"}
    alert_rule_test:
      - {alertname: TokenfeedTruncatingTokens, eval_time: 15m}
      - alertname: TokenfeedTruncatingTokens
        eval_time: 17m
        exp_alerts:
          - exp_labels: {job: a, tokenizer: gpt2, severity: warning}
            exp_annotations: {summary: 12% of the tokens of gpt2 are cut off.}
      - {alertname: TokenfeedUnknownTokens, eval_time: 15m}
      - alertname: TokenfeedUnknownTokens
        eval_time: 17m
        exp_alerts:
          - exp_labels: {job: a, tokenizer: bert, severity: warning}
            exp_annotations: {summary: 1.2% of the tokens of bert are unknown. It may not suit the text.}

  - interval: 1m
    input_series:
      - {series: 'tokenfeed_tls_reload_failing{instance="stuck"}', values: "1x20"}
      - {series: 'tokenfeed_tls_reload_failing{instance="rotating"}', values: "0 1 0x8 1 0x9"}
    alert_rule_test:
      - {alertname: TokenfeedTlsFilesUnusable, eval_time: 9m}
      - alertname: TokenfeedTlsFilesUnusable
        eval_time: 10m
        exp_alerts:
          - exp_labels: {instance: stuck, severity: warning}
            exp_annotations: {summary: "stuck serves its last good certificate, which will expire. See its log."}

  - interval: 1m
    input_series:
      - {series: 'tokenfeed_tokenizers_failing{instance="stuck"}', values: "2x20"}
      - {series: 'tokenfeed_tokenizers_failing{instance="mended"}', values: "1 1 0x18"}
    alert_rule_test:
      - {alertname: TokenfeedTokenizersFailing, eval_time: 9m}
      - alertname: TokenfeedTokenizersFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: {instance: stuck, severity: warning}
            exp_annotations: {summary: "stuck cannot load all of its --tokenizers-file. See its log."}

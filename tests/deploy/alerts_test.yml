# For `promtool test rules`. Each job is named for its state, and each test lists every alert that
# fires, so a job that is not listed must stay quiet.
rule_files: [../../deploy/prometheus/alerts.yml]
evaluation_interval: 1m
tests:
  - name: replicas
    interval: 1m
    input_series:
      - series: up{job="fine", app="avroweld"}
        values: 1x30
      - series: up{job="rolled", app="avroweld"}
        values: 1x10 0 0 1x18
      - series: up{job="never-up", app="avroweld"}
        values: 0x30
      - series: up{job="vanished", app="avroweld"}
        values: 1x5 stale
      - series: up{job="half", instance="a", app="avroweld"}
        values: 1x30
      - series: up{job="half", instance="b", app="avroweld"}
        values: 0x30
      - series: up{job="not-avroweld"}
        values: 0x30
      - series: avroweld_start_time_seconds{job="rolled"}
        values: 1x10 2x20
      - series: avroweld_start_time_seconds{job="crashing"}
        values: 1x10 2 3 4x18
    promql_expr_test:
      - expr: &firing group by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples: []
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="AvroweldDown", job="never-up"}', value: 1}
          - {labels: '{alertname="AvroweldDown", job="vanished"}', value: 1}
          - {labels: '{alertname="AvroweldReplicaDown", job="never-up"}', value: 1}
          - {labels: '{alertname="AvroweldReplicaDown", job="half"}', value: 1}
          - {labels: '{alertname="AvroweldRestarting", job="crashing"}', value: 1}

  - name: readiness and outages
    interval: 1m
    input_series:
      - series: avroweld_ready{job="stuck"}
        values: 0x30
      - series: avroweld_phase{job="stuck", phase="loading_state"}
        values: 0x30
      - series: avroweld_ready{job="loading"}
        values: 0x30
      - series: avroweld_phase{job="loading", phase="loading_state"}
        values: 1x30
      - series: avroweld_broker_up{job="no-kafka"}
        values: 0x30
      - series: avroweld_broker_up{job="half", instance="a"}
        values: 0x30
      - series: avroweld_broker_up{job="half", instance="b"}
        values: 1x30
      - series: avroweld_registry_up{job="no-registry"}
        values: 0x30
      - series: avroweld_registry_up{job="blip"}
        values: 1x17 0x2 1x10
    promql_expr_test:
      - expr: *firing
        eval_time: 2m
        exp_samples: []
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="AvroweldNotReady", job="stuck"}', value: 1}
          - {labels: '{alertname="AvroweldBrokerUnreachable", job="no-kafka"}', value: 1}
          - {labels: '{alertname="AvroweldRegistryUnreachable", job="no-registry"}', value: 1}

  - name: progress
    interval: 1m
    input_series:
      - series: avroweld_partition_lag_offsets{job="stalled"}
        values: 500x30
      - series: avroweld_commit_duration_seconds_count{job="stalled"}
        values: 7x30
      - series: avroweld_phase{job="stalled", phase="loading_state"}
        values: 0x30
      - series: avroweld_partition_lag_offsets{job="idle-at-a-marker"}
        values: 1x30
      - series: avroweld_commit_duration_seconds_count{job="idle-at-a-marker"}
        values: 7x30
      - series: avroweld_phase{job="idle-at-a-marker", phase="loading_state"}
        values: 0x30
      - series: avroweld_partition_lag_offsets{job="busy"}
        values: 500x30
      - series: avroweld_commit_duration_seconds_count{job="busy"}
        values: 0+600x30
      - series: avroweld_phase{job="busy", phase="loading_state"}
        values: 0x30
      - series: avroweld_partition_lag_offsets{job="loading"}
        values: 500x30
      - series: avroweld_commit_duration_seconds_count{job="loading"}
        values: 0x30
      - series: avroweld_phase{job="loading", phase="loading_state"}
        values: 1x30
      - series: avroweld_lag_offsets{job="losing"}
        values: 200000+10000x30
      - series: avroweld_lag_offsets{job="catching-up"}
        values: 9000000-10000x30
      - series: avroweld_lag_offsets{job="barely-behind"}
        values: 0+10x30
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="AvroweldStalled", job="stalled"}', value: 1}
          - {labels: '{alertname="AvroweldFallingBehind", job="losing"}', value: 1}

  - name: commits
    interval: 1m
    input_series:
      - series: avroweld_commit_duration_seconds_bucket{job="slow", le="2.5"}
        values: 0+50x30
      - series: avroweld_commit_duration_seconds_bucket{job="slow", le="5"}
        values: 0+60x30
      - series: avroweld_commit_duration_seconds_bucket{job="slow", le="+Inf"}
        values: 0+60x30
      - series: avroweld_commit_duration_seconds_bucket{job="quick", le="2.5"}
        values: 0+60x30
      - series: avroweld_commit_duration_seconds_bucket{job="quick", le="+Inf"}
        values: 0+60x30
      - series: avroweld_aborts_total{job="aborting"}
        values: 0+3x30
      - series: avroweld_aborts_total{job="one-bad-batch"}
        values: 0x10 5x20
      - series: avroweld_rebalances_total{job="churning"}
        values: 0+2x30
      - series: avroweld_rebalances_total{job="rolled"}
        values: 0x5 12x25
    promql_expr_test:
      - expr: *firing
        eval_time: 9m
        exp_samples: []
      - expr: *firing
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="AvroweldSlowCommits", job="slow"}', value: 1}
          - {labels: '{alertname="AvroweldAborting", job="aborting"}', value: 1}
          - {labels: '{alertname="AvroweldRebalancing", job="churning"}', value: 1}

  - name: rejected and late records
    interval: 1m
    input_series:
      - series: avroweld_bad_records_total{job="one-bad", topic="web", reason="framing"}
        values: 0x5 1x30
      - series: avroweld_bad_records_total{job="clean", topic="web", reason="framing"}
        values: 0x35
      - series: avroweld_append_late_offsets{job="late", topic="history"}
        values: 0x5 3x30
      - series: avroweld_append_late_offsets{job="late-long-ago", topic="history"}
        values: 3x35
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 7m
        exp_samples:
          - {labels: '{alertname="AvroweldBadRecords", job="one-bad"}', value: 1}
          - {labels: '{alertname="AvroweldLateHeadRecords", job="late"}', value: 1}
      - expr: *firing
        eval_time: 30m
        exp_samples: []

  - name: enrichment
    interval: 1m
    input_series:
      - series: avroweld_enrich_hits_total{job="missing", topic="customers"}
        values: 0+80x30
      - series: avroweld_enrich_misses_total{job="missing", cause="no_key", topic="customers"}
        values: 0+8x30
      - series: avroweld_enrich_misses_total{job="missing", cause="deleted", topic="customers"}
        values: 0+8x30
      - series: avroweld_enrich_hits_total{job="hitting", topic="customers"}
        values: 0+99x30
      - series: avroweld_enrich_misses_total{job="hitting", cause="no_key", topic="customers"}
        values: 0+1x30
      - series: avroweld_enrich_hits_total{job="idle", topic="customers"}
        values: 0x30
      - series: avroweld_enrich_misses_total{job="idle", cause="no_key", topic="customers"}
        values: 0x30
      - series: avroweld_enrich_state_bytes{job="full", topic="customers", side="sides.0"}
        values: 45x30
      - series: avroweld_enrich_state_bytes{job="full", topic="rooms", side="sides.1"}
        values: 45x30
      - series: avroweld_enrich_state_limit_bytes{job="full"}
        values: 100x30
      - series: avroweld_enrich_state_bytes{job="roomy", topic="customers"}
        values: 45x30
      - series: avroweld_enrich_state_limit_bytes{job="roomy"}
        values: 100x30
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="AvroweldEnrichMisses", job="missing"}', value: 1}
          - {labels: '{alertname="AvroweldStateNearLimit", job="full"}', value: 1}
    alert_rule_test:
      - alertname: AvroweldStateNearLimit
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: full, severity: warning}
            exp_annotations:
              summary: full holds 90% of enrich.max_state.
              runbook: Raise enrich.max_state and the memory limit together. At 100% the service exits.

  - name: loads and rewrites
    interval: 1m
    input_series:
      - series: avroweld_phase{job="slow", instance="a", phase="loading_state"}
        values: 1x30
      - series: avroweld_enrich_load_remaining_seconds{job="slow", instance="a", topic="customers"}
        values: 1800-60x30
      - series: avroweld_phase{job="quick", instance="a", phase="loading_state"}
        values: 1x10 0x20
      - series: avroweld_enrich_load_remaining_seconds{job="quick", instance="a", topic="customers"}
        values: 600-60x10 0x20
      - series: avroweld_changes_dirty_rows{job="swamped"}
        values: 200000x30
      - series: avroweld_changes_dirty_rows{job="burst"}
        values: 0x5 900000x5 0x20
      - series: avroweld_enrich_state_bytes{job="many-rows", topic="customers", side="sides.0"}
        values: 10x30
      - series: avroweld_changes_state_bytes{job="many-rows"}
        values: 80x30
      - series: avroweld_enrich_state_limit_bytes{job="many-rows"}
        values: 100x30
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="AvroweldLongLoad", job="slow"}', value: 1}
          - {labels: '{alertname="AvroweldRewritesBehind", job="swamped"}', value: 1}
          - {labels: '{alertname="AvroweldStateNearLimit", job="many-rows"}', value: 1}
    alert_rule_test:
      - alertname: AvroweldLongLoad
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: slow, instance: a, severity: warning}
            exp_annotations:
              summary: "a of slow has loaded state for 15 minutes; time left: 10m 0s."
              runbook: /readyz gives its progress. With none, look for an open transaction in a side.

  - name: state on disk
    interval: 1m
    input_series:
      - series: avroweld_state_disk_bytes{job="growing"}
        values: 2000000000+10000000x150
      - series: avroweld_state_disk_bytes{job="creeping"}
        values: 2000000000+100000x150
      - series: avroweld_state_disk_bytes{job="small"}
        values: 0+1000000x150
      - series: avroweld_state_cache_misses_total{job="thrashing"}
        values: 0+90x150
      - series: avroweld_state_cache_hits_total{job="thrashing"}
        values: 0+10x150
      - series: avroweld_lag_offsets{job="thrashing", topic="orders"}
        values: 200000x150
      - series: avroweld_state_cache_misses_total{job="keeping-up"}
        values: 0+90x150
      - series: avroweld_state_cache_hits_total{job="keeping-up"}
        values: 0+10x150
      - series: avroweld_lag_offsets{job="keeping-up", topic="orders"}
        values: 0x150
      - series: avroweld_state_cache_misses_total{job="cached"}
        values: 0+10x150
      - series: avroweld_state_cache_hits_total{job="cached"}
        values: 0+90x150
      - series: avroweld_lag_offsets{job="cached", topic="orders"}
        values: 200000x150
    promql_expr_test:
      - expr: *firing
        eval_time: 140m
        exp_samples:
          - {labels: '{alertname="AvroweldStateDiskGrowing", job="growing"}', value: 1}
          - {labels: '{alertname="AvroweldStateCacheMisses", job="thrashing"}', value: 1}

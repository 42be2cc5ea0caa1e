# `namespace` and `job` tell one avroweld job from another, and `instance` one replica.
# docs/operations.md has the runbook.
groups:
  - name: avroweld
    rules:
      # The second operand stands in for targets that have vanished, as when scaled to zero.
      - alert: AvroweldDown
        expr: |
          (
            sum by (namespace, job) (up{app="avroweld"})
            or 0 * sum by (namespace, job) (last_over_time(up{app="avroweld"}[1h]))
          ) == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No replica of {{ $labels.job }} is running.
          runbook: Read the last log lines. Exit status 2 is the job file, 3 is a schema.

      - alert: AvroweldReplicaDown
        expr: avg_over_time(up{app="avroweld"}[10m]) < 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} of {{ $labels.job }} is down most of the time."
          runbook: The others have its partitions. Read its last log lines and its exit status.

      - alert: AvroweldRestarting
        expr: changes(avroweld_start_time_seconds[30m]) > 2
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} of {{ $labels.job }} restarted {{ $value }} times in 30 minutes."
          runbook: Look for an out-of-memory kill, or two replicas with one transactional id.

      - alert: AvroweldNotReady
        expr: |
          avroweld_ready == 0
          and ignoring (phase) avroweld_phase{phase="loading_state"} == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} of {{ $labels.job }} cannot process records."
          runbook: /readyz gives the reason.

      - alert: AvroweldBrokerUnreachable
        expr: max by (namespace, job) (avroweld_broker_up) == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No replica of {{ $labels.job }} reaches Kafka.
          runbook: Check the brokers, the network and the credentials. The job resumes by itself.

      - alert: AvroweldRegistryUnreachable
        expr: min by (namespace, job) (avroweld_registry_up) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} cannot reach the schema registry."
          runbook: Check the registry and the credentials. Records with a new schema wait for it.

      # A transaction's marker can leave a lag of 1 in a partition that is read to its end.
      - alert: AvroweldStalled
        expr: |
          max by (namespace, job, instance) (avroweld_partition_lag_offsets) > 1
          and on (namespace, job, instance) rate(avroweld_commit_duration_seconds_count[5m]) == 0
          and on (namespace, job, instance) avroweld_phase{phase="loading_state"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} of {{ $labels.job }} has records to read and commits nothing."
          runbook: See /status. Look for an outage, or an open transaction in an input.

      - alert: AvroweldFallingBehind
        expr: |
          sum by (namespace, job) (avroweld_lag_offsets) > 100000
          and deriv(sum by (namespace, job) (avroweld_lag_offsets)[10m:]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} is {{ $value | humanize }} offsets behind, and losing ground."
          runbook: Add CPU or replicas before the inputs' retention overtakes the job.

      - alert: AvroweldBadRecords
        expr: |
          sum by (namespace, job, topic, reason) (increase(avroweld_bad_records_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} rejects records of {{ $labels.topic }} as {{ $labels.reason }}."
          runbook: Run `avroweld tail JOB --dead-letters`, and mend the producer or the job.

      - alert: AvroweldSlowCommits
        expr: |
          histogram_quantile(0.99,
            sum by (namespace, job, le) (rate(avroweld_commit_duration_seconds_bucket[5m]))
          ) > 2.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The slowest commits of {{ $labels.job }} take over 2.5 s.
          runbook: Check the brokers' load. A commit that outlasts transaction.timeout.ms is aborted.

      - alert: AvroweldAborting
        expr: sum by (namespace, job) (increase(avroweld_aborts_total[10m])) > 10
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} keeps aborting and replaying transactions."
          runbook: The log gives each cause. Look for refused records, timeouts and rebalances.

      - alert: AvroweldRebalancing
        expr: max by (namespace, job) (increase(avroweld_rebalances_total[10m])) > 10
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The consumer group of {{ $labels.job }} keeps rebalancing.
          runbook: Find the replica that restarts or is starved of CPU, or slow the autoscaler.

      - alert: AvroweldLateHeadRecords
        expr: max by (namespace, job, topic) (delta(avroweld_append_late_offsets[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.topic }} is still written to, past the end that {{ $labels.job }} reads to."
          runbook: These records are not emitted. Move their producer to the last input.

      - alert: AvroweldEnrichMisses
        expr: |
          sum by (namespace, job, topic) (rate(avroweld_enrich_misses_total[10m]))
          / (
            sum by (namespace, job, topic) (rate(avroweld_enrich_misses_total[10m]))
            + sum by (namespace, job, topic) (rate(avroweld_enrich_hits_total[10m]))
          ) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the records of {{ $labels.job }} find nothing in {{ $labels.topic }}."
          runbook: See the `cause` label of avroweld_enrich_misses_total, and the log's warning.

      - alert: AvroweldStateNearLimit
        expr: |
          max by (namespace, job) (
            (
              sum without (topic, side) (avroweld_enrich_state_bytes)
              + (avroweld_changes_state_bytes or 0 * avroweld_enrich_state_limit_bytes)
            ) / avroweld_enrich_state_limit_bytes
          ) > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} holds {{ $value | humanizePercentage }} of enrich.max_state."
          runbook: Raise enrich.max_state and the memory limit together. At 100% the service exits.

      - alert: AvroweldLongLoad
        expr: |
          max by (namespace, job, instance) (avroweld_enrich_load_remaining_seconds)
          and on (namespace, job, instance) avroweld_phase{phase="loading_state"} == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} of {{ $labels.job }} has loaded state for 15 minutes; time left: {{ $value | humanizeDuration }}."
          runbook: /readyz gives its progress. With none, look for an open transaction in a side.

      - alert: AvroweldStateDiskGrowing
        expr: |
          avroweld_state_disk_bytes > 1e9
          and deriv(avroweld_state_disk_bytes[1h]) * 86400 - avroweld_state_disk_bytes > 0
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} of {{ $labels.job }} has {{ $value | humanize1024 }}B in state.dir, which will double within a day."
          runbook: Enlarge the volume, or shorten enrich.history. With a full disk the service exits.

      # Misses alone are normal in a state that is far larger than its cache.
      - alert: AvroweldStateCacheMisses
        expr: |
          rate(avroweld_state_cache_misses_total[10m])
          / (rate(avroweld_state_cache_misses_total[10m]) + rate(avroweld_state_cache_hits_total[10m]))
          > 0.5
          and sum without (topic) (avroweld_lag_offsets) > 100000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} of {{ $labels.job }} is behind, and {{ $value | humanizePercentage }} of its reads of state.dir miss the cache."
          runbook: Raise enrich.max_state and the memory limit together, or give it a faster disk.

      - alert: AvroweldRewritesBehind
        expr: min_over_time(avroweld_changes_dirty_rows[15m]) > 100000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} of {{ $labels.job }} has had {{ $value | humanize }} rows or more waiting to be joined again."
          runbook: The sides change faster than their rows can be written. Add CPU or replicas.

groups:
  - name: byway
    rules:
      # Counts what is left, because a deleted pod leaves no `up` series to be 0.
      - alert: BywayServiceDown
        expr: (count(max by (component) (up{job="byway"}) == 1) or vector(0)) < 7
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Only {{ $value }} of Byway's 7 services answer."
          action: Find the missing one with `byway status`, and read its log.

      # A process that has never reached Kafka or MongoDB reports no `byway_ready` at all.
      - alert: BywayNotReady
        expr: (up{job="byway", component!="gateway"} == 1) unless on (instance) (byway_ready == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.component }} cannot reach Kafka or MongoDB, or has missed events."
          action: Run `byway status`, which names the cause.

      - alert: BywayStale
        expr: max by (component) (byway_staleness_seconds) > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.component }} is {{ $value | humanizeDuration }} behind the writes."
          action: Add replicas to the earliest service that is behind, or slow the senders.

      - alert: BywayCallsFailing
        expr: |
          sum(rate(byway_calls_total{component="gateway", code=~"INTERNAL|UNAVAILABLE|DEADLINE_EXCEEDED"}[5m]))
            / sum(rate(byway_calls_total{component="gateway"}[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls fail on the server's side."
          action: Run `byway status`. An INTERNAL error has its traceback in the service's log.

      - alert: BywayWorkerFailing
        expr: sum by (worker) (increase(byway_worker_failures_total[10m])) > 5
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.worker }} worker keeps failing and restoring a shard."
          action: Read its log.

      - alert: BywayCityFailing
        expr: max by (component) (byway_failed_cities) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.component }} cannot score or fit {{ $value }} of its cities."
          action: Run `byway status`, which names each city and the cause.

      - alert: BywayRecordsRejected
        expr: |
          sum(rate(byway_rejected_records_total[15m]))
            / (sum(rate(byway_rejected_records_total[15m])) + sum(rate(byway_records_total[15m]))) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of records break a rule."
          action: Each receipt tells its sender the reasons.

      - alert: BywayDeadLetters
        expr: sum by (component) (increase(byway_dead_letters_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.component }} set Kafka messages aside."
          action: The dead-letters topic has each one's position and reason.

      - alert: BywayRefitsSlow
        expr: |
          sum by (worker) (increase(byway_refit_seconds_sum{lane="main"}[1h]))
            / sum by (worker) (increase(byway_refit_seconds_count{lane="main"}[1h])) > 120
        labels: {severity: warning}
        annotations:
          summary: "A city's fits take {{ $value | humanizeDuration }} in {{ $labels.worker }}."
          action: Give the service more CPU, or draw the largest city smaller.

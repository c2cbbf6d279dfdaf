# Prometheus alert rules. docs/monitoring.md says what to do about each.
groups:
  - name: statuslint
    rules:
      # The first two need --state-metrics. They leave out the state and the reason, which change during one outage.
      - alert: StatuslintObjectUnwell
        expr: min by (group, kind, namespace, name) (statuslint_problem_since_timestamp_seconds)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.name }} has been unwell since {{ $value | humanizeTimestamp }}"
      - alert: StatuslintFalseReady
        expr: min by (group, kind, namespace, name) (statuslint_problem_since_timestamp_seconds{claimed="Ready",state!~"Ready|Terminating"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.name }} claims to be ready, and is not"
      - alert: StatuslintContradictionLasts
        expr: max by (rule, kind, namespace) (statuslint_open_findings{class="contradiction"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} of kind {{ $labels.kind }} have broken {{ $labels.rule }} for 15 minutes"
      - alert: StatuslintFailingOpen
        expr: sum(rate(apiserver_admission_webhook_fail_open_count{name=~"(status|edits).statuslint.internal"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The API server's calls to statuslint fail, and each may hold a write for the timeout
      - alert: StatuslintNoReviews
        expr: absent(sum(rate(statuslint_reviews_total[1h])) > 0)
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: No review has reached statuslint for two hours
      - alert: StatuslintWatcherCutOff
        expr: max by (resource) (statuslint_watch_synced) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: No replica has been able to watch {{ $labels.resource }} for 15 minutes
      - alert: StatuslintWatcherFailing
        expr: max by (operation) (statuslint_watch_failing) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The watcher's {{ $labels.operation }} requests have been failing for 15 minutes
      - alert: StatuslintKindsDropped
        expr: max(statuslint_watch_kinds{state="dropped"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The watcher is over its memory budget, and has stopped watching {{ $value }} of the kinds
      - alert: StatuslintCertificateExpires
        expr: min by (certificate) (statuslint_certificate_expiry_timestamp_seconds) - time() < 14 * 24 * 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.certificate }} certificate expires within two weeks
      - alert: StatuslintReloadFailed
        expr: max by (file) (statuslint_reload_failed) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The new {{ $labels.file }} is unusable, and a restarted pod would not start

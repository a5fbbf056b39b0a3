# Prometheus rules for an installation whose metric prefix is `reeve`.
groups:
  - name: reeve
    rules:
      - alert: ReeveWebhookDown
        expr: absent(reeve_certificate_expiry_timestamp_seconds)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No admission replica reports
          description: Operations under a policy with failurePolicy Fail are refused while none answers. Run reeve doctor.
      - alert: ReeveNatsUnreachable
        expr: reeve_nats_connected == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: A service cannot reach NATS
          description: Background work waits, and admission may refuse what it cannot store. Run reeve doctor.
      - alert: ReeveShardsUnowned
        expr: (sum(reeve_shards_held) or vector(0)) < max(reeve_shards)
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: Some shards have no worker
          description: Their work waits in the stream. See that the workers are ready.
      - alert: ReeveNoReconciler
        expr: (sum(reeve_reconciler_leading) or vector(0)) < 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No reconciler leads
          description: There are no ticks, no repairs and no backlog metrics. Run reeve doctor.
      - alert: ReeveWorkLost
        expr: sum(increase(reeve_admitted_requests_total{result="lost"}[15m])) > 0
        labels:
          severity: critical
        annotations:
          summary: Admitted work was lost
          description: Neither NATS nor the outbox took it. Search the log of admission for "could not publish", and repeat those operations.
      - alert: ReeveStreamFilling
        expr: max(reeve_stream_usage_ratio) > 0.8
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The stream is over 80% full
          description: A full one refuses new work. See whose work it holds with reeve requests list -A.
      - alert: ReeveBacklogOverThreshold
        expr: sum(max by (lane) (reeve_backlog)) > max(reeve_update_request_threshold)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The backlog is above --update-request-threshold
          description: Nothing is dropped. See whose work it is with reeve requests list -A, and add workers.
      - alert: ReeveLiveWorkLate
        expr: max(reeve_oldest_request_age_seconds{lane="live"}) > 120
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Work that a person caused has waited for over 2 minutes
          description: Run reeve doctor, and add workers if it passes.
      - alert: ReeveRequestsParked
        expr: sum(reeve_update_requests{state="parked"}) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Requests are parked
          description: They are tried only every 5 minutes. reeve requests list -A --state parked gives each cause.
      - alert: ReeveWritesHeld
        expr: max by (cause) (reeve_write_holds) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Writes are paused, or left to Kyverno
          description: The work waits in the stream. reeve doctor says what holds it, and reeve resume ends a pause.
      - alert: ReeveUnreadableMessages
        expr: sum(increase(reeve_unreadable_messages_total[15m])) > 0
        labels:
          severity: warning
        annotations:
          summary: A worker could not read a message
          description: reeve doctor names it.
      - alert: ReevePoliciesNotReady
        expr: max(reeve_policies{ready="false"}) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Some policies are not Ready
          description: reeve doctor names them, and says why.
      - alert: ReeveCertificateExpiring
        expr: min(reeve_certificate_expiry_timestamp_seconds) - time() < 30 * 86400
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: A webhook certificate expires within 30 days
          description: Admission renews its own certificates sooner than this, so read its log, or renew those that you supply.
      - alert: ReeveReportShardsUnowned
        expr: sum(reeve_report_shards_held) < 8
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Some reports have no replica to keep them
          description: Their results wait in the stream, and their resources are not scanned. Run reeve doctor.
      - alert: ReeveScansFailing
        expr: sum(reeve_scan_failing_resources) + sum(reeve_scan_unreadable_kinds) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Some resources cannot be scanned or reported
          description: reeve scan names them, and reeve doctor the permissions that are missing.
      - alert: ReeveResultsDropped
        expr: sum(increase(reeve_report_notices_total{outcome="dropped"}[15m])) > 0
        labels:
          severity: warning
        annotations:
          summary: Results did not reach the reports service
          description: NATS was away, or the stream of results is full. Scans make up for the rules that they run, and for no others.
      - alert: ReeveCleanupOverdue
        expr: max(reeve_cleanup_overdue_seconds) > 1800
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A cleanup run is half an hour late
          description: No replica of cleanup leads, or it cannot read the policy or write its status. Run reeve doctor.
      - alert: ReeveCleanupFailing
        expr: sum(increase(reeve_cleanup_failures_total[15m])) > 0
        labels:
          severity: warning
        annotations:
          summary: Some objects could not be cleaned up
          description: They stay. The log of cleanup names each, and so do the Events of its policy.
      - alert: ReeveConstraintKindsUnread
        expr: max(reeve_constraints_kinds{state!="watched"}) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A kind of policy cannot be listed
          description: Its constraints are left out of every answer and report. reeve doctor names the permission that is missing.
      - alert: ReeveConstraintsUnreadable
        expr: sum(increase(reeve_adapter_parse_errors[15m])) > 0
        labels:
          severity: warning
        annotations:
          summary: An object could not be read as a constraint
          description: It is left out of every answer and report. The log of constraints names it.
      - alert: ReeveNotificationsFailing
        expr: sum(increase(reeve_notifications_dropped_total{reason="failed"}[15m])) > 0
        labels:
          severity: warning
        annotations:
          summary: A channel did not take a notification
          description: The log of constraints names the channel and the cause.

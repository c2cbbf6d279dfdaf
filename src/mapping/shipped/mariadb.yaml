# mariadb-operator/mariadb-operator 8970edf8: SetCompleteWithJob and SetCompleteWithCronJob (pkg/condition/complete.go).
# Complete is True for a failed Job too, and comes and goes on a schedule, so its reason decides.
- group: k8s.mariadb.com
  kinds: [Backup, Restore, SqlJob]
  resources: [backups, restores, sqljobs]
  states:
    # A failed run of a schedule has the same reason as one that is waiting.
    - when:
        allOf:
          - status.conditions[type=Complete].message == Failed
          - status.conditions[type=Complete].reason == CronJobScheduled
      state: NotReady
    - field: status.conditions[type=Complete].reason
      words:
        Ready: [CronJobScheduled, CronJobRunning, CronJobSuccess]
        Progressing: [JobRunning]
        Suspended: [JobSuspended]
        NotReady: [Failed]
        Succeeded: [JobComplete]
        Failed: [JobFailed]
      message: status.conditions[type=Complete].message

# kubeflow/spark-operator 38082f331: the states in api/v1beta2, and controller.go and event_filter.go in
# internal/controller/sparkapplication. FAILING and SUBMISSION_FAILED may be retried. No state is final, because an
# edit of the spec makes the controller run a finished application again.
- group: sparkoperator.k8s.io
  kinds: [SparkApplication]
  resources: [sparkapplications]
  states:
    - field: status.applicationState.state
      words:
        Progressing: [SUBMITTED, RUNNING, SUCCEEDING, PENDING_RERUN, INVALIDATING, SUSPENDING, RESUMING]
        NotReady: [FAILING, SUBMISSION_FAILED]
        Suspended: [SUSPENDED]
        Succeeded: [COMPLETED]
        Failed: [FAILED]
        Unknown: [UNKNOWN]
      message: status.applicationState.errorMessage

- group: sparkoperator.k8s.io
  kinds: [ScheduledSparkApplication]
  resources: [scheduledsparkapplications]
  dependents: ignored
  states:
    - {when: spec.suspend == true, state: Suspended}
    - field: status.scheduleState
      words: {Ready: [Scheduled], Progressing: [Validating], Failed: [FailedValidation]}
      message: status.reason

# apache/flink-kubernetes-operator 6e9caeb48: getLifecycleState (CommonStatus.java), ResourceLifecycleState and
# JobManagerDeploymentStatus. STABLE describes the spec, and stays while the job restarts. A suspended job is FINISHED.
- group: flink.apache.org
  kinds: [FlinkDeployment, FlinkSessionJob]
  resources: [flinkdeployments, flinksessionjobs]
  states:
    - field: status.lifecycleState
      words:
        Progressing: [CREATED, UPGRADING, ROLLING_BACK]
        NotReady: [ROLLED_BACK]
        Suspended: [SUSPENDED]
        Failed: [FAILED]
        Terminating: [DELETING, DELETED]
      message: status.error
    - {when: status.jobStatus.state == FINISHED, state: Succeeded}
    - field: status.jobManagerDeploymentStatus
      words: {Progressing: [DEPLOYING, DEPLOYED_NOT_READY], NotReady: [MISSING, ERROR]}
      message: status.error
    - field: status.jobStatus.state
      words:
        Progressing: [INITIALIZING, CREATED, RECONCILING, CANCELLING]
        NotReady: [FAILING, RESTARTING, CANCELED]
        Failed: [FAILED]
      message: status.error
    - field: status.lifecycleState
      words: {Ready: [STABLE], Progressing: [DEPLOYED]}
  # sessionClusterReady (SessionJobReconciler.java). Only a session job has this field.
  links:
    - {relation: needs, kinds: [FlinkDeployment.flink.apache.org], name: spec.deploymentName}

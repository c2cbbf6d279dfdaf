# rabbitmq/cluster-operator 06cda8e8: AllReplicasReadyCondition and ClusterAvailableCondition (internal/status), and
# the reconciler's setReconcileSuccess, which advances observedGeneration only after a pass that succeeded.
- group: rabbitmq.com
  kinds: [RabbitmqCluster]
  resources: [rabbitmqclusters]
  states:
    - {when: "status.conditions[type=NoWarnings].reason == 'reconciliation paused'", state: Suspended}
    - {when: "status.conditions[type=ReconcileSuccess].status == False", state: NotReady}
    - {when: "status.conditions[type=AllReplicasReady].reason == ScaledToZero", state: Suspended}
    - {when: "status.conditions[type=ReconcileSuccess].status == Unknown", state: Progressing}
    - {when: "status.conditions[type=AllReplicasReady].status == Unknown", state: Progressing}
    - {when: "status.conditions[type=AllReplicasReady].status == False", state: NotReady}
    - {when: "status.conditions[type=ClusterAvailable].status == False", state: NotReady}
    - {when: "status.conditions[type=AllReplicasReady].status == True", state: Ready}
  expectations:
    # One ready pod is enough to give the Service an endpoint.
    - when: status.conditions[type=AllReplicasReady].status == True
      require: ["status.conditions[type=ClusterAvailable].status != False"]

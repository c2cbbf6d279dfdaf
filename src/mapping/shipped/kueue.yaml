# kubernetes-sigs/kueue ff69552e7: the conditions in apis/kueue/v1beta2, updateCqStatusIfChanged
# (pkg/controller/core/clusterqueue_controller.go) and inactiveReason (pkg/cache/scheduler/clusterqueue.go).
- group: kueue.x-k8s.io
  kinds: [ClusterQueue, LocalQueue]
  resources: [clusterqueues, localqueues]
  states:
    - when: status.conditions[type=Active].reason == Stopped
      state: Suspended
      message: status.conditions[type=Active].message
  expectations:
    - when: status.conditions[type=Active].status == True
      require: [spec.stopPolicy != Hold, spec.stopPolicy != HoldAndDrain]

# Finished is True for any ending, and only its reason tells which. Early releases give one reason for all.
- group: kueue.x-k8s.io
  kinds: [Workload]
  resources: [workloads]
  generationLags: true
  states:
    - field: status.conditions[type=Finished].reason
      words: {Succeeded: [Succeeded, WorkloadSliceReplaced], Failed: [Failed, OutOfSync, OwnerNotFound]}
      message: status.conditions[type=Finished].message
    - when: status.conditions[type=Finished].status == True
      state: Unknown
      message: status.conditions[type=Finished].message
    - {when: spec.active == false, state: Suspended}
    - {when: "status.conditions[type=Admitted].status == True", state: Ready}
    - field: status.conditions[type=QuotaReserved].reason
      words: {NotReady: [Inadmissible, Misconfigured], Suspended: [Suspended, OnHold]}
      message: status.conditions[type=QuotaReserved].message
    - when: status.conditions[type=Admitted].status != True
      state: Progressing
      message: status.conditions[type=QuotaReserved].message

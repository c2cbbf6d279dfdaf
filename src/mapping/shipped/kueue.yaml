# kubernetes-sigs/kueue ff69552e7: the conditions in apis/kueue/v1beta2, updateCqStatusIfChanged
# (pkg/controller/core/clusterqueue_controller.go) and inactiveReason (pkg/cache/scheduler/clusterqueue.go).

# updateQueueStatus, in the same file, keeps a queue inactive while a flavor or a check is missing or a check is
# inactive. One that is being deleted still serves the queues that use it. Reconcile marks a deleted queue as inactive
# while its workloads run out.
- group: kueue.x-k8s.io
  kinds: [ClusterQueue]
  resources: [clusterqueues]
  states: &queue-states
    - when: status.conditions[type=Active].reason == Stopped
      state: Suspended
      message: status.conditions[type=Active].message
  expectations: &queue-expectations
    - when: status.conditions[type=Active].status == True
      require: [spec.stopPolicy != Hold, spec.stopPolicy != HoldAndDrain]
  whileDeleting:
    - status.conditions[type=Active].status != True
  links:
    - relation: needs
      kinds: [ResourceFlavor.kueue.x-k8s.io]
      name: spec.resourceGroups[].flavors[].name
      promises: exist
      blamedBy: status.conditions[type=Active].reason == FlavorNotFound
    - relation: needs
      kinds: [AdmissionCheck.kueue.x-k8s.io]
      name: spec.admissionChecksStrategy.admissionChecks[].name
      promises: exist
      blamedBy: &blames-check
        anyOf:
          - status.conditions[type=Active].reason == AdmissionCheckNotFound
          - status.conditions[type=Active].reason == AdmissionCheckInactive
    # Only in v1beta1.
    - relation: needs
      kinds: [AdmissionCheck.kueue.x-k8s.io]
      name: spec.admissionChecks[]
      promises: exist
      blamedBy: *blames-check

# Reconcile (pkg/controller/core/localqueue_controller.go) copies Active from the cluster queue, unless this one is
# stopped itself.
- group: kueue.x-k8s.io
  kinds: [LocalQueue]
  resources: [localqueues]
  states: *queue-states
  expectations: *queue-expectations
  links:
    - relation: requires
      kinds: [ClusterQueue.kueue.x-k8s.io]
      name: spec.clusterQueue
      when: status.conditions[type=Active].reason != Stopped
      promises: ready
      blamedBy:
        anyOf:
          - status.conditions[type=Active].reason == ClusterQueueIsInactive
          - status.conditions[type=Active].reason == ClusterQueueDoesNotExist

- group: kueue.x-k8s.io
  kinds: [AdmissionCheck]
  resources: [admissionchecks]
  states:
    - field: status.conditions[type=Active].status
      words: {Ready: ["True"], NotReady: ["False"]}
      message: status.conditions[type=Active].message

# It has no status.
- group: kueue.x-k8s.io
  kinds: [ResourceFlavor]
  resources: [resourceflavors]
  readyIfExists: true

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
  # getQueueBlocker (pkg/controller/core/workload_controller.go). The queue matters until quota is reserved.
  links:
    - relation: needs
      kinds: [LocalQueue.kueue.x-k8s.io]
      name: spec.queueName
      when:
        allOf:
          - status.conditions[type=QuotaReserved].status != True
          - status.conditions[type=Finished].status != True

# A cohort reports only its fair share, and the others have no status.
- group: kueue.x-k8s.io
  kinds: [Cohort, MultiKueueConfig, ProvisioningRequestConfig, Topology, WorkloadPriorityClass]
  readyIfExists: true

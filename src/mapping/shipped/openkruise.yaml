# openkruise/kruise 07169cfac, in pkg/controller: calculateStatus (cloneset, sidecarset and imagepulljob),
# computeReplicaStatus (statefulset), updateDaemonSetStatus (daemonset) and Reconcile (broadcastjob).

# One pass over the pods fills every counter. Promotion of a revision ignores readiness, so revisions promise nothing.
- group: apps.kruise.io
  kinds: [CloneSet]
  resources: [clonesets]
  counters:
    desired: spec.replicas
    created: status.replicas
    ready: status.readyReplicas
    available: status.availableReplicas
    updated: status.updatedReplicas
    updateTarget: status.expectedUpdatedReplicas
  inequalities:
    - status.readyReplicas <= status.replicas
    - status.availableReplicas <= status.readyReplicas
    - status.updatedReplicas <= status.replicas
    - status.updatedReadyReplicas <= status.updatedReplicas
    - status.updatedReadyReplicas <= status.readyReplicas
    - status.updatedAvailableReplicas <= status.updatedReadyReplicas
    - status.updatedAvailableReplicas <= status.availableReplicas
  states:
    - when:
        allOf:
          - anyOf: [spec.updateStrategy.paused == true, spec.updateStrategy.rollingUpdate.paused == true]
          - status.updatedReplicas < status.expectedUpdatedReplicas
      state: Suspended

# A terminating pod still counts as updated and ready, but no longer as updated. The status names no target for an
# update, so only one with no partition is known to be unfinished.
- group: apps.kruise.io
  kinds: [StatefulSet]
  resources: [statefulsets]
  counters:
    desired: spec.replicas
    created: status.replicas
    ready: status.readyReplicas
    available: status.availableReplicas
  inequalities:
    - status.readyReplicas <= status.replicas
    - status.availableReplicas <= status.readyReplicas
    - status.updatedReplicas <= status.replicas
  states:
    - {when: spec.updateStrategy.rollingUpdate.paused == true, state: Suspended}
    - when: {allOf: [status.updatedReplicas < status.replicas, spec.updateStrategy.rollingUpdate.partition == 0]}
      state: Progressing

# An update may be meant for some nodes only, by a selector or a partition, which in v1beta1 may be a percentage.
- group: apps.kruise.io
  kinds: [DaemonSet]
  resources: [daemonsets]
  unreported: status.observedGeneration == 0
  inequalities:
    - status.currentNumberScheduled <= status.desiredNumberScheduled
    - status.numberReady <= status.currentNumberScheduled
    - status.numberAvailable <= status.numberReady
    - status.updatedNumberScheduled <= status.currentNumberScheduled
  states:
    - {when: spec.updateStrategy.rollingUpdate.paused == true, state: Suspended}
    - {when: status.currentNumberScheduled < status.desiredNumberScheduled, state: Progressing}
    - {when: status.numberReady < status.desiredNumberScheduled, state: NotReady}
    - {when: status.numberAvailable < status.desiredNumberScheduled, state: Progressing}
    - when:
        anyOf:
          - status.updatedNumberScheduled >= status.desiredNumberScheduled
          - spec.updateStrategy.type == OnDelete
          - spec.updateStrategy.rollingUpdate.partition > 0
          - allOf:
              - spec.updateStrategy.rollingUpdate.partition contains '%'
              - spec.updateStrategy.rollingUpdate.partition != '0%'
          - exists: spec.updateStrategy.rollingUpdate.selector
      state: Ready
    - {when: status.updatedNumberScheduled < status.desiredNumberScheduled, state: Progressing}

# It counts the pods that it was injected into, and owns none of them.
- group: apps.kruise.io
  kinds: [SidecarSet]
  resources: [sidecarsets]
  inequalities:
    - status.readyPods <= status.matchedPods
    - status.updatedPods <= status.matchedPods
    - status.updatedReadyPods <= status.updatedPods
    - status.updatedReadyPods <= status.readyPods
  states:
    - {when: {allOf: [spec.updateStrategy.paused == true, status.updatedPods < status.matchedPods]}, state: Suspended}
    - {when: status.readyPods < status.matchedPods, state: NotReady}
    - {when: {exists: spec.updateStrategy.selector}, state: Ready}
    - when:
        allOf:
          - status.updatedPods < status.matchedPods
          - spec.updateStrategy.type == RollingUpdate
          - spec.updateStrategy.partition == 0
      state: Progressing
    - {when: status.observedGeneration > 0, state: Ready}
  # getMatchingPods (sidecarset) leaves out the selected pods that were made before the set, and those outside its
  # namespaceSelector. So the counters may rightly be lower than what is selected.
  links:
    - relation: selects
      kinds: [Pod]
      selector: spec.selector
      namespace: spec.namespace
      when: status.readyPods < status.matchedPods
      counts: {all: status.matchedPods, ready: status.readyPods}

# With the completion policy Never, these two stay open for nodes that join later.
- group: apps.kruise.io
  kinds: [BroadcastJob]
  resources: [broadcastjobs]
  states:
    - when: {allOf: [spec.completionPolicy.type == Never, status.phase == running, status.succeeded >= status.desired]}
      state: Ready
    - field: status.phase
      words: {Progressing: [running], Suspended: [paused], Succeeded: [completed], Failed: [failed]}

- group: apps.kruise.io
  kinds: [ImagePullJob]
  resources: [imagepulljobs]
  states:
    - {when: {allOf: [status.failed > 0, {exists: status.completionTime}]}, state: Failed, message: status.message}
    - {when: {exists: status.completionTime}, state: Succeeded}
    - when: {allOf: [spec.completionPolicy.type == Never, status.desired > 0, status.succeeded >= status.desired]}
      state: Ready
    - {when: status.completionTime == '', state: Progressing, message: status.message}

# GetPodsForPub (pkg/control/pubcontrol) and countAvailablePods (podunavailablebudget). A ready pod is not counted while
# it is updated in place or is labelled as unavailable, and totalReplicas is the wanted number, so neither is compared
# with the pods.
- group: policy.kruise.io
  kinds: [PodUnavailableBudget]
  resources: [podunavailablebudgets]
  states:
    - {when: {allOf: [status.currentAvailable < status.desiredAvailable, status.totalReplicas > 0]}, state: NotReady}
    - {when: status.observedGeneration > 0, state: Ready}
  links:
    - {relation: needs, reference: spec.targetRef}
    - {relation: selects, kinds: [Pod], selector: spec.selector}

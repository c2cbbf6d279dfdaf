# ray-project/kuberay feeaf72fa, in ray-operator/controllers/ray: calculateStatus (raycluster_controller.go),
# updateRayJobStatus (rayjob_controller.go), calculateConditions (rayservice_controller.go) and utils/consistency.go.

# "Available" means phase Running here, which reverses the usual order. A new generation alone causes no write.
# Nothing but a suspension ends `state: ready`, and early releases have neither conditions nor readyWorkerReplicas.
- group: ray.io
  kinds: [RayCluster]
  resources: [rayclusters]
  generationLags: true
  inequalities:
    - status.readyWorkerReplicas <= status.availableWorkerReplicas
  exclusiveConditions:
    - [RayClusterSuspending, RayClusterSuspended]
  pausedOnRequest: status.conditions[type=RayClusterSuspended].status == True
  states:
    - {when: "status.conditions[type=RayClusterSuspended].status == True", state: Suspended}
    - {when: "status.conditions[type=RayClusterSuspending].status == True", state: Progressing}
    - when: status.conditions[type=ReplicaFailure].status == True
      state: NotReady
      message: status.conditions[type=ReplicaFailure].message
    - {when: "status.conditions[type=RayClusterProvisioned].status == False", state: Progressing}
    - when: status.conditions[type=HeadPodReady].status == False
      state: NotReady
      message: status.conditions[type=HeadPodReady].message
    - when:
        allOf:
          - status.readyWorkerReplicas < status.desiredWorkerReplicas
          - status.conditions[type=HeadPodReady].status == True
      state: NotReady
    - {when: "status.conditions[type=HeadPodReady].status == True", state: Ready}
    - {when: {allOf: [status.state == suspended, spec.suspend == false]}, state: Progressing}
    - when: {allOf: [status.availableWorkerReplicas < status.desiredWorkerReplicas, status.state == ready]}
      state: NotReady
    - field: status.state
      words: {Ready: [ready], NotReady: [unhealthy, failed], Suspended: [suspended]}
      message: status.reason
    - {when: status.state == '', state: Progressing}
  expectations:
    # Only the minimum, and only running: an autoscaler's workers wait for nodes, and Serve leaves idle ones unready.
    - when: status.state == ready
      require:
        - status.conditions[type=HeadPodReady].status != False
        - status.availableWorkerReplicas >= status.minWorkerReplicas
    # A scale-down leaves spare workers for a while, but only in a cluster that has had a state.
    - when: status.readyWorkerReplicas > status.desiredWorkerReplicas
      require:
        - anyOf: [{exists: status.state}, status.readyWorkerReplicas <= status.maxWorkerReplicas]

# jobStatus is one attempt's outcome and jobDeploymentStatus the whole job's. Complete also covers a job that was
# stopped, and in early releases one that failed.
- group: ray.io
  kinds: [RayJob]
  resources: [rayjobs]
  generationLags: true
  states:
    - when:
        allOf:
          - anyOf: [status.jobStatus == FAILED, status.jobStatus == STOPPED]
          - status.jobDeploymentStatus == Complete
      state: Failed
      final: true
      message: status.message
    - field: status.jobDeploymentStatus
      words:
        Progressing: [Initializing, Waiting, Running, Retrying, Suspending]
        Suspended: [Suspended]
        Succeeded: [Complete]
        Failed: [Failed, ValidationFailed]
      final: [Complete, Failed]
      message: status.message
  expectations:
    # The submitter may outlive the job by minutes, but endTime is set together with the final word.
    - when: status.jobDeploymentStatus == Running
      require:
        - anyOf:
            - allOf: [status.jobStatus != SUCCEEDED, status.jobStatus != FAILED, status.jobStatus != STOPPED]
            - status.endTime == ''

# Ready means that one endpoint serves. A worker that hosts no Serve replica stays unready.
- group: ray.io
  kinds: [RayService]
  resources: [rayservices]
  generationLags: true
  dependents: ignored
  states:
    - {when: "status.conditions[type=Suspended].status == True", state: Suspended}
    - when:
        anyOf:
          - status.conditions[type=Suspending].status == True
          - status.conditions[type=UpgradeInProgress].status == True
          - status.conditions[type=RollbackInProgress].status == True
      state: Progressing
    - field: status.conditions[type=Ready].reason
      words:
        Ready: [NonZeroServeEndpoints]
        Progressing: [Initializing]
        NotReady: [ZeroServeEndpoints]
        Failed: [InitializingTimeout, ValidationFailed]
      message: status.conditions[type=Ready].message
    - {when: status.serviceStatus == Running, state: Ready}

# The mappings that ship with statuslint, in the format of `mappings` in the config file.
# Each names the upstream code that its promises were read from.

# argoproj/argo-rollouts 9f8d111d8: calculateBaseStatus (rollout/sync.go), CalculateRolloutPhase
# (utils/rollout/rolloututil.go). Blue-green counts ready and available pods of the active ReplicaSet only,
# and Healthy allows old pods, so there are no `counters` and nothing bounds `replicas` from above.
- group: argoproj.io
  kinds: [Rollout]
  observedGeneration: status.observedGeneration # a string
  inequalities:
    - status.readyReplicas <= status.replicas
    - status.availableReplicas <= status.replicas
    - status.updatedReplicas <= status.replicas
  claims:
    - when: status.phase == Healthy
      require:
        - status.updatedReplicas >= spec.replicas
        - status.availableReplicas >= status.updatedReplicas
        - status.stableRS == status.currentPodHash
  states:
    - {when: status.phase == Healthy, state: Ready}
    - {when: status.phase == Progressing, state: Progressing}
    - {when: status.phase == Paused, state: Suspended}
    - {when: status.phase == Degraded, state: Failed}

# kubernetes-sigs/jobset 08dfbdfd: setJobSetCompletedCondition, exclusiveConditions, jobSetFinished
# (pkg/controllers/jobset_controller.go) and failure_policy.go. Early releases have no terminalState,
# so a condition does not imply it.
- group: jobset.x-k8s.io
  kinds: [JobSet]
  inequalities:
    - status.restartsCountTowardsMax <= status.restarts
  exclusiveConditions:
    - [Completed, Failed]
    - [StartupPolicyInProgress, StartupPolicyCompleted]
  terminalConditions: [Completed, Failed]
  claims:
    - when: status.terminalState == Completed
      require: ["status.conditions[type=Completed].status == True"]
    - when: status.terminalState == Failed
      require: ["status.conditions[type=Failed].status == True"]
  states:
    - {when: "status.conditions[type=Failed].status == True", state: Failed}
    - {when: "status.conditions[type=Completed].status == True", state: Succeeded}
    - {when: "status.conditions[type=Suspended].status == True", state: Suspended}
    - {when: "status.conditions[type=Completed].status != True", state: Progressing}

# openkruise/kruise 07169cfac: calculateStatus (pkg/controller/cloneset/cloneset_status.go). One pass over the pods
# fills every counter. Promotion of a revision ignores readiness, so revisions promise nothing.
- group: apps.kruise.io
  kinds: [CloneSet]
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

# knative/serving 98e5ef90aa: serviceCondSet (pkg/apis/serving/v1/service_lifecycle.go), and
# findUnhappyDependent in knative.dev/pkg (apis/condition_set.go).
- group: serving.knative.dev
  kinds: [Service]
  claims:
    - when: status.conditions[type=Ready].status == True
      require:
        - status.conditions[type=ConfigurationsReady].status == True
        - status.conditions[type=RoutesReady].status == True
  states:
    - {when: "status.conditions[type=Ready].status == Unknown", state: Progressing}

# kubeflow/trainer v1.9.2: setCondition, filterOutCondition (pkg/util/status.go). TFJob's UpdateJobStatus can set
# Succeeded and then Failed in one pass, when a worker fails as the chief finishes. That is reported: readers
# disagree on the outcome of such a job.
- group: kubeflow.org
  kinds: [JAXJob, MPIJob, PaddleJob, PyTorchJob, TFJob, XGBoostJob]
  exclusiveConditions:
    - [Running, Succeeded, Failed]
    - [Running, Restarting]
  terminalConditions: [Succeeded, Failed]
  states:
    - {when: "status.conditions[type=Failed].status == True", state: Failed}
    - {when: "status.conditions[type=Succeeded].status == True", state: Succeeded}
    - {when: "status.conditions[type=Suspended].status == True", state: Suspended}
    - {when: "status.conditions[type=Succeeded].status != True", state: Progressing}

# kubeflow/trainer 8c0f5059b: Reconcile (pkg/controller/trainjob_controller.go) and Status
# (pkg/runtime/framework/plugins/jobset/jobset.go), which copies the JobSet's verdict. Failed is left out of the
# terminal conditions because it also reports a runtime that is not supported, which an upgrade can cure.
- group: trainer.kubeflow.org
  kinds: [TrainJob]
  exclusiveConditions:
    - [Complete, Failed]
  terminalConditions: [Complete]
  states:
    - {when: "status.conditions[type=Failed].status == True", state: Failed}
    - {when: "status.conditions[type=Complete].status == True", state: Succeeded}
    - {when: "status.conditions[type=Suspended].status == True", state: Suspended}
    - {when: "status.conditions[type=Complete].status != True", state: Progressing}

# ray-project/kuberay feeaf72fa: calculateStatus (ray-operator/controllers/ray/raycluster_controller.go),
# CalculateReadyReplicas and CalculateAvailableReplicas (utils/util.go). "Available" means phase Running here,
# which reverses the usual order.
- group: ray.io
  kinds: [RayCluster]
  inequalities:
    - status.readyWorkerReplicas <= status.availableWorkerReplicas
  exclusiveConditions:
    - [RayClusterSuspending, RayClusterSuspended]
  states:
    - {when: "status.conditions[type=RayClusterSuspended].status == True", state: Suspended}
    - {when: "status.conditions[type=RayClusterSuspending].status == True", state: Progressing}
    - {when: "status.conditions[type=RayClusterProvisioned].status == False", state: Progressing}
    - {when: "status.conditions[type=HeadPodReady].status == False", state: NotReady}
    - {when: status.readyWorkerReplicas < status.desiredWorkerReplicas, state: NotReady}
    - {when: "status.conditions[type=HeadPodReady].status == True", state: Ready}

# kubernetes-sigs/cluster-api. For v1beta2, ae7ff047d: setReplicas, setPhase and setMachinePhaseAndLastUpdated in
# core/reconcilers and controlplane/kubeadm/reconcilers. For v1beta1, v1.8.0: updateStatus, calculateStatus and
# reconcilePhase in internal/controllers and controlplane/kubeadm/internal/controllers.

# Provisioned is never taken back, so the conditions decide from then on. They tolerate some broken machines.
- group: cluster.x-k8s.io
  kinds: [Cluster]
  resources: [clusters]
  dependents: ignored
  states:
    - {when: {anyOf: [spec.paused == true, "status.conditions[type=Paused].status == True"]}, state: Suspended}
    - field: status.phase
      words: {Progressing: [Pending, Provisioning], Failed: [Failed], Terminating: [Deleting]}
      message: status.failureMessage
    - {when: "status.conditions[type=ControlPlaneInitialized].status == False", state: Progressing}
    - when:
        anyOf:
          - status.conditions[type=RollingOut].status == True
          - status.conditions[type=ScalingUp].status == True
          - status.conditions[type=ScalingDown].status == True
      state: Progressing

# Running means that a node once joined. In v1beta1, Ready leaves the node's health out.
- group: cluster.x-k8s.io
  kinds: [Machine]
  resources: [machines]
  states:
    - {when: "status.conditions[type=Paused].status == True", state: Suspended}
    - field: status.phase
      words:
        Progressing: [Pending, Provisioning, Provisioned, Updating]
        Failed: [Failed]
        Terminating: [Deleting, Deleted]
      message: status.failureMessage
    - when: status.conditions[type=NodeHealthy].status == False
      state: NotReady
      message: status.conditions[type=NodeHealthy].message

# readyReplicas counts ready nodes here, and a set goes on "scaling up" until all of them are.
- group: cluster.x-k8s.io
  kinds: [MachineDeployment, MachineSet]
  resources: [machinedeployments, machinesets]
  versions: [v1beta1]
  states:
    - {when: spec.paused == true, state: Suspended}
    - {when: {exists: status.failureReason}, state: Failed, message: status.failureMessage}
    - field: status.phase
      words: {Progressing: [ScalingUp, ScalingDown], Failed: [Failed]}
    - field: status.conditions[type=Resized].reason
      words: {Progressing: [ScalingUp, ScalingDown]}
    - {when: status.replicas != spec.replicas, state: Progressing}
    - {when: {allOf: [status.updatedReplicas < status.replicas, {exists: status.phase}]}, state: Progressing}
    - {when: status.readyReplicas < spec.replicas, state: NotReady}

# One pass over the machines fills every counter. The phase Running only means that enough machines exist.
- group: cluster.x-k8s.io
  kinds: [MachineDeployment, MachineSet]
  resources: [machinedeployments, machinesets]
  versions: [v1beta2]
  inequalities:
    - status.readyReplicas <= status.replicas
    - status.availableReplicas <= status.replicas
    - status.upToDateReplicas <= status.replicas
  states:
    - {when: {anyOf: [spec.paused == true, "status.conditions[type=Paused].status == True"]}, state: Suspended}
    - when:
        anyOf:
          - status.conditions[type=RollingOut].status == True
          - status.conditions[type=ScalingUp].status == True
          - status.conditions[type=ScalingDown].status == True
      state: Progressing
    - when: status.readyReplicas < spec.replicas
      state: NotReady
      message: status.conditions[type=MachinesReady].message

# Available and status.ready are never taken back in v1beta1, and readyReplicas counts nodes, not machines.
- group: controlplane.cluster.x-k8s.io
  kinds: [KubeadmControlPlane]
  resources: [kubeadmcontrolplanes]
  versions: [v1beta1]
  states:
    - {when: {exists: status.failureReason}, state: Failed, message: status.failureMessage}
    - field: status.conditions[type=Resized].reason
      words: {Progressing: [ScalingUp, ScalingDown]}
    - {when: status.updatedReplicas < status.replicas, state: Progressing}
    - {when: "status.conditions[type=Available].status != True", state: Progressing}
    - {when: status.readyReplicas < spec.replicas, state: NotReady}

- group: controlplane.cluster.x-k8s.io
  kinds: [KubeadmControlPlane]
  resources: [kubeadmcontrolplanes]
  versions: [v1beta2]
  inequalities:
    - status.readyReplicas <= status.replicas
    - status.availableReplicas <= status.replicas
    - status.upToDateReplicas <= status.replicas
  states:
    - {when: "status.conditions[type=Paused].status == True", state: Suspended}
    - when:
        anyOf:
          - status.conditions[type=Initialized].status == False
          - status.conditions[type=RollingOut].status == True
          - status.conditions[type=ScalingUp].status == True
          - status.conditions[type=ScalingDown].status == True
      state: Progressing
    - when: status.readyReplicas < spec.replicas
      state: NotReady
      message: status.conditions[type=MachinesReady].message

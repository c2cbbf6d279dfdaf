# kubernetes-sigs/cluster-api. For v1beta2, ae7ff047d: setReplicas, setPhase and setMachinePhaseAndLastUpdated in
# core/reconcilers and controlplane/kubeadm/reconcilers. For v1beta1, v1.8.0: updateStatus, calculateStatus and
# reconcilePhase in internal/controllers and controlplane/kubeadm/internal/controllers.
#
# The links, at ae7ff047d: reconcileExternal (cluster, machine and machinepool), reconcileExternalTemplateReference
# (machineset and machinedeployment) and reconcileExternalReference (kubeadmcontrolplane). What a reference names gets
# an owner only once it is found, and is removed on purpose during a deletion. KubeadmConfig has no mapping, so that the
# chart does not grant it: its spec holds a join token.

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
  links:
    - {relation: needs, reference: spec.infrastructureRef, when: &staying status.phase != Deleting}
    - {relation: needs, reference: spec.controlPlaneRef, when: *staying}

# Running means that a node once joined. In v1beta1, Ready leaves the node's health out.
#
# The node is in this cluster only if the cluster manages itself, and only the uid in nodeRef shows that. v1beta2 has no
# uid there. NodeHealthy follows the node (v1.8.0: summarizeNodeConditions). v1alpha2 has no such condition, and
# describes `running` as a node that is ready (v0.2.7: MachinePhaseRunning).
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
  links:
    - {relation: needs, reference: spec.infrastructureRef, when: *staying}
    - {relation: needs, reference: spec.bootstrap.configRef, when: status.phase == Pending}
    - relation: requires
      kinds: [Node]
      reference: status.nodeRef
      when:
        allOf:
          - exists: status.nodeRef.uid
          - anyOf: [status.phase == running, "status.conditions[type=NodeHealthy].status == True"]
      optional: true
      promises: ready
    - {relation: needs, kinds: [Node], reference: status.nodeRef, when: {exists: status.nodeRef.uid}, optional: true}

# A pool refers to the objects themselves, not to templates.
- group: cluster.x-k8s.io
  kinds: [MachinePool]
  resources: [machinepools]
  links:
    - {relation: needs, reference: spec.template.spec.infrastructureRef, when: *staying}
    - {relation: needs, reference: spec.template.spec.bootstrap.configRef, when: *staying}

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
    # With no machines to sum up, Ready stays as the last one left it.
    - {when: spec.replicas == 0, state: Ready}
  expectations:
    # Resized is left as it was once all machines exist, with the old count in its message. Over provisioned machines
    # of which no node is ready, it hides that the nodes are the trouble.
    - when:
        allOf:
          - status.conditions[type=Resized].reason == ScalingUp
          - status.conditions[type=MachinesReady].status == True
      require:
        - anyOf: [status.replicas < spec.replicas, status.readyReplicas > 0]
      grace: 20m # twice the time that a MachineHealthCheck gives a node to join
  # Templates are needed only to make machines, and those of a replaced set may be gone.
  links: &templates
    - {relation: needs, reference: spec.template.spec.infrastructureRef, when: &short status.replicas < spec.replicas}
    - {relation: needs, reference: spec.template.spec.bootstrap.configRef, when: *short}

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
  links: *templates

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
  links:
    - {relation: needs, reference: spec.machineTemplate.infrastructureRef, when: *short}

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
  links:
    - {relation: needs, reference: spec.machineTemplate.spec.infrastructureRef, when: *short}

# api/core/v1beta2/machinehealthcheck_types.go. A check works while it may replace machines, however they are.
- group: cluster.x-k8s.io
  kinds: [MachineHealthCheck]
  resources: [machinehealthchecks]
  states:
    - {when: "status.conditions[type=Paused].status == True", state: Suspended}
    - field: status.conditions[type=RemediationAllowed].status
      words: {Ready: ["True"], NotReady: ["False"]}

# clusterclass_types.go, in the same place. References to an older version still work. A class owns its templates.
- group: cluster.x-k8s.io
  kinds: [ClusterClass]
  versions: [v1beta2]
  states:
    - {when: "status.conditions[type=Paused].status == True", state: Suspended}
    - field: status.conditions[type=VariablesReady].status
      words: {Ready: ["True"], NotReady: ["False"]}

# Rules and templates are only read. A provider's machine template may state a capacity for the autoscaler.
- group: cluster.x-k8s.io
  kinds: [MachineDrainRule]
  readyIfExists: true

- group: bootstrap.cluster.x-k8s.io
  kinds: [KubeadmConfigTemplate]
  readyIfExists: true

- group: controlplane.cluster.x-k8s.io
  kinds: [KubeadmControlPlaneTemplate]
  readyIfExists: true

- group: infrastructure.cluster.x-k8s.io
  kinds:
    - AWSClusterTemplate
    - AWSMachineTemplate
    - AzureClusterTemplate
    - AzureMachineTemplate
    - DevClusterTemplate
    - DevMachineTemplate
    - DockerClusterTemplate
    - DockerMachineTemplate
    - GCPClusterTemplate
    - GCPMachineTemplate
    - OpenStackClusterTemplate
    - OpenStackMachineTemplate
    - VSphereClusterTemplate
    - VSphereMachineTemplate
  readyIfExists: true

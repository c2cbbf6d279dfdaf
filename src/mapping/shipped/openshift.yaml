# openshift/api 2a3d73913: ClusterStatusConditionType (config/v1/types_cluster_operator.go). Degraded and Progressing
# may each stand beside Available, and Upgradeable=False says nothing of health.
- group: config.openshift.io
  kinds: [ClusterOperator]
  resources: [clusteroperators]
  states:
    - {when: "status.conditions[type=Available].status == False", state: NotReady}
    - {when: "status.conditions[type=Degraded].status == True", state: NotReady}
    - {when: "status.conditions[type=Progressing].status == True", state: Progressing}
    - {when: "status.conditions[type=Available].status == True", state: Ready}

# openshift/oc 6b8e30c5b: Run (pkg/cli/admin/upgrade/upgrade.go) reads Failing and ReleaseAccepted. Available only says
# that some release was once applied, so each operator answers for itself.
- group: config.openshift.io
  kinds: [ClusterVersion]
  resources: [clusterversions]
  dependents: ignored
  states:
    - {when: "status.conditions[type=Failing].status == True", state: NotReady}
    - {when: "status.conditions[type=ReleaseAccepted].status == False", state: NotReady}
    - {when: "status.conditions[type=Progressing].status == True", state: Progressing}
    - field: status.conditions[type=Available].status
      words: {Ready: ["True"], NotReady: ["False"]}

# Settings of the cluster (config/v1). A status holds the values in force, and the operators report the trouble.
- group: config.openshift.io
  kinds:
    - APIServer
    - Authentication
    - Build
    - Console
    - DNS
    - FeatureGate
    - Image
    - ImageContentPolicy
    - ImageDigestMirrorSet
    - ImageTagMirrorSet
    - Infrastructure
    - Ingress
    - Network
    - Node
    - OAuth
    - OperatorHub
    - Project
    - Proxy
    - Scheduler
  readyIfExists: true

# OperatorStatus and ManagementState (operator/v1/types.go). openshift/library-go 1f74bced5: UnionCondition
# (pkg/operator/status/condition.go) sums up each controller's conditions by the end of their type. readyReplicas is
# always written, and most operators leave it at 0. Any other mix is left to the conventions, which name the condition.
- group: operator.openshift.io
  kinds:
    - Authentication
    - CloudCredential
    - ClusterCSIDriver
    - Config
    - Console
    - CSISnapshotController
    - Etcd
    - KubeAPIServer
    - KubeControllerManager
    - KubeScheduler
    - KubeStorageVersionMigrator
    - Network
    - OpenShiftAPIServer
    - OpenShiftControllerManager
    - ServiceCA
    - Storage
  states:
    - field: spec.managementState
      words: {Suspended: [Unmanaged, Removed]}
    - when:
        allOf:
          - exists: status.conditions
          - every: status.conditions
            holds:
              anyOf:
                - allOf: [item.status == False, {anyOf: [item.type contains Degraded, item.type contains Progressing]}]
                - allOf: [item.status == True, item.type contains Available]
                - item.type contains Upgradeable
                - item.type == Encrypted
                - item.type == EtcdRunningInCluster
                - item.type == PrereqsSatisfied
      state: Ready

# MachineConfigPoolConditionType (machineconfiguration/v1/types.go). Degraded sums up the conditions that say why.
- group: machineconfiguration.openshift.io
  kinds: [MachineConfigPool]
  resources: [machineconfigpools]
  states:
    - {when: "status.conditions[type=NodeDegraded].status == True", state: NotReady}
    - {when: "status.conditions[type=RenderDegraded].status == True", state: NotReady}
    - {when: "status.conditions[type=Degraded].status == True", state: NotReady}
    - {when: spec.paused == true, state: Suspended}
    - {when: "status.conditions[type=Updating].status == True", state: Progressing}
    - field: status.conditions[type=Updated].status
      words: {Ready: ["True"], Progressing: ["False"]}

# RouteIngress (route/v1/types.go). Each router that takes the route up gives its own answer, and a warning about later
# releases may stand beside it. Its spec may hold a private key.
- group: route.openshift.io
  kinds: [Route]
  states:
    - when: status.ingress[0].conditions[type=Admitted].status == False
      state: NotReady
      message: status.ingress[0].conditions[type=Admitted].message
    - when:
        allOf:
          - exists: status.ingress
          - {every: status.ingress, holds: "item.conditions[type=Admitted].status == True"}
      state: Ready

# These have no status (machineconfiguration/v1 and security/v1), or one that only counts requests (apiserver/v1).
- group: machineconfiguration.openshift.io
  kinds: [MachineConfig]
  readyIfExists: true

- group: security.openshift.io
  kinds: [SecurityContextConstraints]
  readyIfExists: true

- group: apiserver.openshift.io
  kinds: [APIRequestCount]
  readyIfExists: true

# openshift/cluster-node-tuning-operator: TunedStatus (pkg/apis/tuned/v1) is empty in early releases, and later says
# whether the profile is valid. The default object owns the daemons of all profiles.
- group: tuned.openshift.io
  kinds: [Tuned]
  dependents: ignored
  states:
    - {when: "status.conditions[type=Valid].status == False", state: NotReady}
    - {when: "status.conditions[type=Valid].status != False", state: Ready}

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

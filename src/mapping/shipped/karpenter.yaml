# kubernetes-sigs/karpenter 226646810: StatusConditions (pkg/apis/v1), pkg/controllers/nodepool/registrationhealth.
# Ready sums up the pool's validation and its node class, not its nodes. NodeRegistrationHealthy is Unknown from each
# edit until a node registers, and False once launches keep failing.
- group: karpenter.sh
  kinds: [NodePool]
  resources: [nodepools]
  versions: [v1]
  dependents: ignored
  states:
    - {when: "status.conditions[type=Ready].status == False", state: NotReady}
    - {when: "status.conditions[type=NodeRegistrationHealthy].status == False", state: NotReady}
    - {when: status.nodes < spec.replicas, state: Progressing}
    - {when: "status.conditions[type=Ready].status == True", state: Ready}

# Launch, Registration and Initialization in pkg/controllers/nodeclaim/lifecycle. Ready records that the node came up,
# and stays True whatever becomes of it. A launch that failed and will be retried leaves Launched at Unknown.
- group: karpenter.sh
  kinds: [NodeClaim]
  resources: [nodeclaims]
  versions: [v1]
  dependents: ignored
  states:
    - when:
        allOf:
          - status.conditions[type=Launched].status == Unknown
          - status.conditions[type=Launched].reason != AwaitingReconciliation
      state: NotReady
    - field: status.conditions[type=Ready].status
      words: {Ready: ["True"], Progressing: [Unknown], NotReady: ["False"]}

# metallb/metallb 7938d3f89: the types in api/v1beta1 and api/v1beta2. A pool counts its addresses, and the status of
# the other kinds is empty.
- group: metallb.io
  kinds: [BFDProfile, BGPAdvertisement, BGPPeer, Community, IPAddressPool, L2Advertisement]
  readyIfExists: true

# ConfigurationStateReconciler.Reconcile (internal/k8s/controllers). The verdict of one component on all of the above.
- group: metallb.io
  kinds: [ConfigurationState]
  resources: [configurationstates]
  states:
    - field: status.result
      words: {Ready: [Valid], NotReady: [Invalid], Progressing: [Unknown]}
      message: status.errorSummary

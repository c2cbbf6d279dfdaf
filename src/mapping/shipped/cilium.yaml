# cilium/cilium 0609eefdd: handleCNPEvent and updateCondition (operator/pkg/networkpolicy/validator.go).
# The validator can be turned off, so no status is owed. It also rejects what the operator's flags forbid, so a
# rejection can end without an edit.
- group: cilium.io
  kinds: [CiliumNetworkPolicy, CiliumClusterwideNetworkPolicy]
  readyIfExists: true
  states:
    - {when: "status.conditions[type=Valid].status == False", state: NotReady}

# At 026740195: setPoolCondition and settleConflicts (operator/pkg/lbipam/lbipam.go). Three conditions carry counts in
# their messages and are always Unknown. PoolConflict is not rewritten by an edit that leaves the overlap as it was.
- group: cilium.io
  kinds: [CiliumLoadBalancerIPPool]
  resources: [ciliumloadbalancerippools]
  readyIfExists: true
  generationLags: true
  states:
    - {when: spec.disabled == true, state: Suspended}
    - {when: "status.conditions[type=cilium.io/PoolConflict].status == True", state: NotReady}

# upsertPolicy and updatePolicyStatus (pkg/l2announcer). A condition first appears with its error, and keeps the reason
# `error` after it has turned False.
- group: cilium.io
  kinds: [CiliumL2AnnouncementPolicy]
  resources: [ciliuml2announcementpolicies]
  readyIfExists: true
  states:
    - {when: "status.conditions[type=io.cilium/bad-node-selector].status == True", state: NotReady}
    - {when: "status.conditions[type=io.cilium/bad-interface-regex].status == True", state: NotReady}
    - {when: "status.conditions[type=io.cilium/bad-service-selector].status == True", state: NotReady}

# At 0d505231b and 0aef66f80: bgp_cluster_types.go and bgp_peer_types.go in pkg/k8s/apis/cilium.io/v2.
# NoMatchingNode is left out, since a group of nodes may be empty on purpose.
- group: cilium.io
  kinds: [CiliumBGPClusterConfig]
  resources: [ciliumbgpclusterconfigs]
  readyIfExists: true
  states:
    - {when: "status.conditions[type=cilium.io/ConflictingClusterConfig].status == True", state: NotReady}
    - {when: "status.conditions[type=cilium.io/MissingPeerConfigs].status == True", state: NotReady}

- group: cilium.io
  kinds: [CiliumBGPPeerConfig]
  resources: [ciliumbgppeerconfigs]
  readyIfExists: true
  states:
    - {when: "status.conditions[type=cilium.io/MissingAuthSecret].status == True", state: NotReady}

# Cilium's CRDs, as metio/kube-custom-resources-rs cd2d4bc29 collects them, give these no status.
- group: cilium.io
  kinds:
    - CiliumBGPAdvertisement
    - CiliumBGPNodeConfigOverride
    - CiliumBGPPeeringPolicy
    - CiliumCIDRGroup
    - CiliumClusterwideEnvoyConfig
    - CiliumEgressGatewayPolicy
    - CiliumEnvoyConfig
    - CiliumNodeConfig
    - CiliumPodIPPool
  readyIfExists: true

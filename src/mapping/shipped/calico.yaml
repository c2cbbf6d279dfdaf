# projectcalico/calico 04baf8292: the conditions set in kube-controllers/pkg/controllers/ippool/pool_controller.go.
# A pool without Allocatable is allocated from as well. Each kind is served in two groups.
- group: projectcalico.org
  kinds: [IPPool]
  readyIfExists: true
  states: &pool
    - {when: spec.disabled == true, state: Suspended}
    - {when: "status.conditions[type=Allocatable].status == False", state: NotReady}

- group: crd.projectcalico.org
  kinds: [IPPool]
  readyIfExists: true
  states: *pool

# Calico's CRDs, as metio/kube-custom-resources-rs cd2d4bc29 collects them, give these no status.
- group: projectcalico.org
  kinds: &configuration
    - BGPConfiguration
    - BGPFilter
    - BGPPeer
    - FelixConfiguration
    - GlobalNetworkPolicy
    - GlobalNetworkSet
    - HostEndpoint
    - IPReservation
    - NetworkPolicy
    - NetworkSet
    - StagedGlobalNetworkPolicy
    - StagedKubernetesNetworkPolicy
    - StagedNetworkPolicy
  readyIfExists: true

- group: crd.projectcalico.org
  kinds: *configuration
  readyIfExists: true

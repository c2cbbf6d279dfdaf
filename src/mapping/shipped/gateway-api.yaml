# kubernetes-sigs/gateway-api 4564255ac: GatewayStatus (apis/v1/gateway_types.go), GatewayClassStatus
# (gatewayclass_types.go), RouteStatus (shared_types.go) and PolicyStatus (policy_types.go).
# The links: BackendRef (shared_types.go), HTTPRouteRule (httproute_types.go) and geps/gep-1762.
# envoyproxy/gateway d32f282942: OwnerLabels (internal/gatewayapi/helpers.go), updateGatewayProgrammedCondition
# (internal/gatewayapi/status/gateway.go) and ownerReferences (internal/infrastructure/kubernetes/proxy).

# The CRDs fill in conditions dated 1970, which stand until a controller takes the object up.
- group: gateway.networking.k8s.io
  kinds: [GatewayClass]
  resources: [gatewayclasses]
  dependents: ignored # Envoy Gateway makes it the owner of the proxies of all its Gateways
  unreported: &only-defaults
    every: status.conditions
    holds: {allOf: ["item.lastTransitionTime == '1970-01-01T00:00:00Z'", item.observedGeneration == 0]}

# Programmed stays True while some listeners are refused, so each listener is asked as well.
- group: gateway.networking.k8s.io
  kinds: [Gateway]
  resources: [gateways]
  unreported: *only-defaults
  states: &gateway-states
    - {when: "status.conditions[type=Accepted].reason == Pending", state: Progressing}
    - {when: "status.conditions[type=Accepted].status == False", state: NotReady}
    - {when: "status.conditions[type=ResolvedRefs].status == False", state: NotReady}
    - when:
        allOf:
          - status.conditions[type=Programmed].status == True
          - every: status.listeners
            holds: &listener-works
              allOf:
                - item.conditions[type=Accepted].status != False
                - item.conditions[type=Programmed].status != False
                - item.conditions[type=ResolvedRefs].status != False
                - item.conditions[type=Conflicted].status != True
      state: Ready
    - when:
        allOf:
          - status.conditions[type=Programmed].status == True
          - every: status.listeners
            holds: {anyOf: [*listener-works, "item.conditions[type=Programmed].reason == Pending"]}
      state: Progressing
    - {when: "status.conditions[type=Programmed].status == True", state: NotReady}
  # A Gateway may have no proxy of its own in the cluster, and Programmed does not promise that all replicas are up.
  links:
    # Envoy Gateway gives this reason exactly while no replica is available.
    - relation: manages
      kinds: [Deployment.apps, DaemonSet.apps]
      labels: &envoy
        gateway.envoyproxy.io/owning-gateway-name: $name
        gateway.envoyproxy.io/owning-gateway-namespace: $namespace
      namespace: any
      optional: true
      blamedBy: status.conditions[type=Programmed].reason == NoResources
    - relation: needs
      kinds: [Service]
      labels: *envoy
      namespace: any
      when: &no-address status.conditions[type=Programmed].reason == AddressNotAssigned
      optional: true
    - relation: manages
      kinds: [Deployment.apps, DaemonSet.apps]
      labels: &generated {gateway.networking.k8s.io/gateway-name: $name}
      optional: true
    - relation: needs
      kinds: [Service]
      labels: *generated
      when: *no-address
      optional: true
    - relation: needs
      kinds: [GatewayClass.gateway.networking.k8s.io]
      name: spec.gatewayClassName
      when: status.conditions[type=Accepted].status != True

- group: gateway.networking.k8s.io
  kinds: [ListenerSet]
  resources: [listenersets]
  unreported: *only-defaults
  states: *gateway-states
  links:
    - relation: needs
      kinds: [Gateway.gateway.networking.k8s.io]
      reference: spec.parentRef

# A route has one set of conditions for each parent and controller, and none of its own. Only a Gateway's
# controller must answer; a mesh that takes a Service as the parent need not.
- group: gateway.networking.k8s.io
  kinds: [GRPCRoute, HTTPRoute, TCPRoute, TLSRoute, UDPRoute]
  resources: [grpcroutes, httproutes, tcproutes, tlsroutes, udproutes]
  unreported:
    allOf:
      - status.parents[0].controllerName == ''
      - exists: spec.parentRefs
      - {every: spec.parentRefs, holds: item.kind == Gateway}
  states:
    - when:
        allOf:
          - exists: status.parents
          - every: status.parents
            holds: &in-force
              allOf:
                - item.conditions[type=Accepted].status == True
                - item.conditions[type=ResolvedRefs].status != False
                - item.conditions[type=PartiallyInvalid].status != True
                - item.conditions[type=Programmed].status != False # some implementations add it
      state: Ready
    - when:
        allOf:
          - exists: status.parents
          - every: status.parents
            holds: &in-force-or-pending
              anyOf:
                - *in-force
                - item.conditions[type=Accepted].status == Unknown
                - item.conditions[type=Accepted].reason == Pending
                - item.conditions[type=Programmed].reason == Pending
      state: Progressing
    # Most routes have one parent, whose own words can be quoted.
    - when: status.parents[0].conditions[type=Accepted].status == False
      state: NotReady
      message: status.parents[0].conditions[type=Accepted].message
    - when: status.parents[0].conditions[type=ResolvedRefs].status == False
      state: NotReady
      message: status.parents[0].conditions[type=ResolvedRefs].message
    - {when: {exists: status.parents}, state: NotReady}
  links:
    # ResolvedRefs says that a backend exists, not that it has endpoints. One of weight 0 gets no traffic, and an
    # omitted weight is 1. What other kinds of backend mean is up to the implementation.
    - relation: requires
      kinds: [Service]
      reference: spec.rules[].backendRefs[]
      where: &serving
        allOf:
          - item.group == ''
          - anyOf: [item.kind == Service, item.kind == '']
          - anyOf: [item.weight > 0, item.weight == '']
      when: status.parents[0].conditions[type=ResolvedRefs].status == True
      promises: exist
    - relation: requires
      kinds: [Service]
      reference: spec.rules[].backendRefs[]
      where: *serving
      blamedBy:
        allOf:
          - status.parents[0].conditions[type=ResolvedRefs].reason == BackendNotFound
          - every: spec.rules
            holds: {allOf: [{every: item.backendRefs, holds: *serving}, "item.filters[0].type == ''"]} # a mirror has one too
    # A parent that nobody resolves gets no entry. A Gateway may be unwell for a listener that this route does not use.
    - relation: needs
      kinds: [Gateway.gateway.networking.k8s.io, ListenerSet.gateway.networking.k8s.io]
      reference: spec.parentRefs[]
      where:
        allOf:
          - anyOf: ["item.group == 'gateway.networking.k8s.io'", item.group == '']
          - anyOf: [item.kind == Gateway, item.kind == ListenerSet, item.kind == '']
      answeredIn: status.parents[].parentRef

# A policy whose target no route uses has no ancestors, so an empty status is no fault.
- group: gateway.networking.k8s.io
  kinds: [BackendTLSPolicy]
  resources: [backendtlspolicies]
  states: &policy-states
    - when: {allOf: [{exists: status.ancestors}, {every: status.ancestors, holds: *in-force}]}
      state: Ready
    - when: {allOf: [{exists: status.ancestors}, {every: status.ancestors, holds: *in-force-or-pending}]}
      state: Progressing
    - when: status.ancestors[0].conditions[type=Accepted].status == False
      state: NotReady
      message: status.ancestors[0].conditions[type=Accepted].message
    - {when: {exists: status.ancestors}, state: NotReady}

- group: gateway.networking.x-k8s.io
  kinds: [XBackendTrafficPolicy]
  resources: [xbackendtrafficpolicies]
  states: *policy-states

# It has no status.
- group: gateway.networking.k8s.io
  kinds: [ReferenceGrant]
  readyIfExists: true

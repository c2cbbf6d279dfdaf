# kubernetes-sigs/gateway-api 4564255ac: GatewayStatus (apis/v1/gateway_types.go), GatewayClassStatus
# (gatewayclass_types.go), RouteStatus (shared_types.go) and PolicyStatus (policy_types.go).

# The CRDs fill in conditions dated 1970, which stand until a controller takes the object up.
- group: gateway.networking.k8s.io
  kinds: [GatewayClass]
  resources: [gatewayclasses]
  unreported: &only-defaults
    every: status.conditions
    holds: {allOf: ["item.lastTransitionTime == '1970-01-01T00:00:00Z'", item.observedGeneration == 0]}

# Programmed stays True while some listeners are refused, so each listener is asked as well.
- group: gateway.networking.k8s.io
  kinds: [Gateway, ListenerSet]
  resources: [gateways, listenersets]
  unreported: *only-defaults
  states:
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

# istio/istio 86c9f01fd: SetValidationMessages (pilot/pkg/status/resourcelock.go) and the CRDs in manifests/charts/base.
# Most of these get a status only from the analyzers, which are off by default. Their warnings are advice.
- group: networking.istio.io
  kinds: [DestinationRule, EnvoyFilter, Gateway, ProxyConfig, Sidecar, VirtualService, WorkloadGroup]
  readyIfExists: true
  states:
    - &analysis
      when: status.validationMessages[level=ERROR].level == ERROR
      state: NotReady
      message: status.validationMessages[level=ERROR].type.name

# ServiceInfo.GetConditions (pilot/pkg/model/service.go). WaypointBound is False only if a waypoint was asked for.
# WaypointMissing concerns ambient clients alone, and the entry may be meant for sidecars.
- group: networking.istio.io
  kinds: [ServiceEntry]
  readyIfExists: true
  states:
    - *analysis
    - {when: "status.conditions[type=istio.io/WaypointBound].status == False", state: NotReady}

# transformHealthEvent (pilot/pkg/autoregistration/internal/health). Only an entry with a probe has the condition.
- group: networking.istio.io
  kinds: [WorkloadEntry]
  readyIfExists: true
  states:
    - *analysis
    - {when: "status.conditions[type=Healthy].status == False", state: NotReady}

# flattenConditions (pilot/pkg/model/service.go). WaypointAccepted is False when none of the targets took the policy.
# ZtunnelAccepted is left out, since sidecars enforce the same policies.
- group: security.istio.io
  kinds: [AuthorizationPolicy]
  readyIfExists: true
  states:
    - *analysis
    - {when: "status.conditions[type=WaypointAccepted].status == False", state: NotReady}

- group: security.istio.io
  kinds: [PeerAuthentication, RequestAuthentication]
  readyIfExists: true
  states: [*analysis]

- group: extensions.istio.io
  kinds: [TrafficExtension, WasmPlugin]
  readyIfExists: true
  states: [*analysis]

- group: telemetry.istio.io
  kinds: [Telemetry]
  readyIfExists: true
  states: [*analysis]

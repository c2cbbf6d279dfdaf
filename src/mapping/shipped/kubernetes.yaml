# Built-in kinds that need no code of their own. The fields are from kubernetes/api 10b39a39b.
# kubernetes/kubernetes 000672689: reconcileAutoscaler (pkg/controller/podautoscaler/horizontal.go).
# kubernetes/kubernetes 003e86297: updatePdbStatus and failSafe (pkg/controller/disruption/disruption.go), with
# checkAndDecrement (pkg/registry/core/pod/storage/eviction.go).

# currentReplicas is the target's spec and may lie outside the bounds. After an error desiredReplicas keeps its old
# value, so it is bounded only while both conditions are True. ScalingLimited is no fault.
- group: autoscaling
  kinds: [HorizontalPodAutoscaler]
  resources: [horizontalpodautoscalers]
  versions: [v2, v2beta1, v2beta2]
  unreported: status.conditions[type=AbleToScale].status == ''
  states:
    - when: status.conditions[type=AbleToScale].status == False
      state: NotReady
      message: status.conditions[type=AbleToScale].message
    - when: status.conditions[type=ScalingActive].reason == ScalingDisabled
      state: Suspended
      message: status.conditions[type=ScalingActive].message
    # The metrics API answers, and has not measured the new pods yet.
    - when:
        allOf:
          - status.conditions[type=ScalingActive].status == False
          - anyOf:
              - status.conditions[type=ScalingActive].message contains 'no metrics returned'
              - status.conditions[type=ScalingActive].message contains 'did not receive metrics for'
      state: Progressing
      says: it has no metrics of its pods yet
    - field: status.conditions[type=ScalingActive].status
      words: {Ready: ["True"], NotReady: ["False"]}
      message: status.conditions[type=ScalingActive].message
    - {when: "status.conditions[type=AbleToScale].status == True", state: Progressing, says: it has not measured its pods yet}
  links:
    - relation: needs
      reference: spec.scaleTargetRef
      blamedBy:
        allOf:
          - status.conditions[type=AbleToScale].reason == FailedGetScale
          - status.conditions[type=AbleToScale].message contains '" not found'
  expectations:
    - when: status.conditions[type=ScalingActive].status == True
      require:
        - anyOf:
            - allOf: [status.desiredReplicas >= spec.minReplicas, status.desiredReplicas <= spec.maxReplicas]
            - status.conditions[type=AbleToScale].status == False

# This version has no conditions in its status. A measurement is the only sign in it that the last pass worked.
- group: autoscaling
  kinds: [HorizontalPodAutoscaler]
  resources: [horizontalpodautoscalers]
  versions: [v1]
  states:
    - {when: {allOf: [status.desiredReplicas == 0, status.currentReplicas > 0]}, state: NotReady}
    - {when: status.desiredReplicas != status.currentReplicas, state: Progressing}
    - {when: {exists: status.currentCPUUtilizationPercentage}, state: Ready}
  links:
    - {relation: needs, reference: spec.scaleTargetRef}

# An eviction lowers disruptionsAllowed and a failed pass zeroes it, so it has upper bounds only. A budget that is met
# and allows no disruption is doing its job.
- group: policy
  kinds: [PodDisruptionBudget]
  resources: [poddisruptionbudgets]
  unreported:
    allOf: [status.observedGeneration == 0, "status.conditions[type=DisruptionAllowed].status == ''"]
  states:
    - when: status.conditions[type=DisruptionAllowed].reason == SyncFailed
      state: NotReady
      message: status.conditions[type=DisruptionAllowed].message
    - {when: {allOf: [status.currentHealthy < status.desiredHealthy, status.expectedPods > 0]}, state: NotReady}
    - {when: status.observedGeneration > 0, state: Ready, says: as many pods are healthy as it asks for}
  claims:
    - when: status.disruptionsAllowed > 0
      require:
        - status.expectedPods > 0
        - status.currentHealthy > status.desiredHealthy
        - status.currentHealthy >= status.disruptionsAllowed
        - status.conditions[type=DisruptionAllowed].status != False
    - when: status.conditions[type=DisruptionAllowed].status == True
      require: [status.disruptionsAllowed > 0]
  links:
    - relation: selects
      kinds: [Pod]
      selector: spec.selector
      # A failed pass leaves the counters as they were.
      when: status.conditions[type=DisruptionAllowed].reason != SyncFailed
      counts: {ready: status.currentHealthy}

# FileSystemResizePending lasts until a pod mounts the volume, and the claim is usable meanwhile.
- group: ""
  kinds: [PersistentVolumeClaim]
  resources: [persistentvolumeclaims]
  states:
    - {when: status.phase == Lost, state: Failed}
    - when: status.conditions[type=ControllerResizeError].status == True
      state: NotReady
      message: status.conditions[type=ControllerResizeError].message
    - when: status.conditions[type=NodeResizeError].status == True
      state: NotReady
      message: status.conditions[type=NodeResizeError].message
    - {when: "status.conditions[type=Resizing].status == True", state: Progressing}
    - field: status.phase
      words: {Ready: [Bound], Progressing: [Pending]}
  links:
    - {relation: needs, kinds: [PersistentVolume], name: spec.volumeName, backReference: spec.claimRef}

# A Released volume has lost its claim, and no other can bind to it.
- group: ""
  kinds: [PersistentVolume]
  resources: [persistentvolumes]
  states:
    - field: status.phase
      words: {Ready: [Available, Bound], Progressing: [Pending], NotReady: [Released], Failed: [Failed]}
      message: status.message

# By its own status, only a load balancer has anything to wait for. Its pods are weighed in derive/tree/service.rs.
- group: ""
  kinds: [Service]
  resources: [services]
  states:
    - {when: {exists: status.loadBalancer.ingress}, state: Ready, says: its load balancer has an address}
    - field: spec.type
      words: {Progressing: [LoadBalancer]}
      says: its load balancer has no address
    - field: spec.type
      words: {Ready: [ClusterIP, NodePort, ExternalName]}
  links:
    - relation: selects
      kinds: [Pod]
      selector: spec.selector
      when: {exists: spec.selector}
    - relation: selects
      kinds: [EndpointSlice.discovery.k8s.io]
      labels: {kubernetes.io/service-name: $name}
      when: {exists: spec.selector}

- group: networking.k8s.io
  kinds: [Ingress]
  resources: [ingresses]
  states:
    - {when: {exists: status.loadBalancer.ingress}, state: Ready, says: it has an address}
    - {when: "status.loadBalancer.ingress[0].ip == ''", state: Progressing, says: it has no address yet}
  # The AWS Load Balancer Controller takes a backend with the port name use-annotation for an action, not a Service.
  links:
    - relation: requires
      kinds: [Service]
      name: spec.rules[].http.paths[].backend.service.name
      where: item.backend.service.port.name != use-annotation
    - relation: requires
      kinds: [Service]
      name: spec.defaultBackend.service.name
      when: {anyOf: [{exists: spec.defaultBackend.service.port.number}, spec.defaultBackend.service.port.name != use-annotation]}

# The aggregator checks the Service itself, and says so in Available.
- group: apiregistration.k8s.io
  kinds: [APIService]
  links:
    - {relation: needs, kinds: [Service], reference: spec.service}

# These have no spec and no status. Their `webhooks` are read as if they stood in a spec.
- group: admissionregistration.k8s.io
  kinds: [MutatingWebhookConfiguration, ValidatingWebhookConfiguration]
  links:
    - {relation: requires, kinds: [Service], reference: "spec.webhooks[].clientConfig.service"}

- group: ""
  kinds: [ResourceQuota]
  resources: [resourcequotas]
  states:
    - {when: {exists: status.hard}, state: Ready, says: it is in force}
    - {when: {exists: spec.hard}, state: Progressing, says: its usage has not been counted yet}

# The API server lets nobody take back a verdict or a certificate. Approved alone still waits for the signer.
- group: certificates.k8s.io
  kinds: [CertificateSigningRequest]
  resources: [certificatesigningrequests]
  states:
    - when: status.conditions[type=Denied].status == True
      state: Failed
      final: true
      message: status.conditions[type=Denied].message
    - when: status.conditions[type=Failed].status == True
      state: Failed
      final: true
      message: status.conditions[type=Failed].message
    - {when: {exists: status.certificate}, state: Succeeded}
    - {when: status.certificate == '', state: Progressing, says: it has no certificate yet}

- group: flowcontrol.apiserver.k8s.io
  kinds: [FlowSchema]
  resources: [flowschemas]
  states:
    - field: status.conditions[type=Dangling].status
      words: {Ready: ["False"], NotReady: ["True"]}
      message: status.conditions[type=Dangling].message

- group: storage.k8s.io
  kinds: [VolumeAttachment]
  resources: [volumeattachments]
  states:
    - {when: {exists: status.attachError}, state: NotReady, message: status.attachError.message}
    - {when: status.attached == true, state: Ready}
    - {when: status.attached == false, state: Progressing}

# open-telemetry/opentelemetry-operator be8944414: updateCollectorStatus and HandleReconcileStatus
# (internal/status/collector). Ready, which only recent releases have, means that the workload was applied.
- group: opentelemetry.io
  kinds: [OpenTelemetryCollector]
  resources: [opentelemetrycollectors]
  states:
    - {when: spec.managementState == unmanaged, state: Suspended}
    - {when: "status.conditions[type=Ready].status == False", state: NotReady}
    # A sidecar has no workload of its own.
    - {when: {allOf: [spec.mode == sidecar, {exists: status.version}]}, state: Ready}
    # The ready count exists only inside this text. Larger collectors are judged by Ready and by their workload.
    - field: status.scale.statusReplicas
      words:
        Ready: [1/1, 2/2, 3/3, 4/4, 5/5]
        NotReady: [0/1, 0/2, 1/2, 0/3, 1/3, 2/3, 0/4, 1/4, 2/4, 3/4, 0/5, 1/5, 2/5, 3/5, 4/5]
  expectations:
    # The image and the counts are read from the workload in one step.
    - when: status.scale.statusReplicas == ''
      require: ["status.image == ''"]

# InstrumentationStatus is empty, or lists the images that were not upgraded.
- group: opentelemetry.io
  kinds: [Instrumentation]
  readyIfExists: true

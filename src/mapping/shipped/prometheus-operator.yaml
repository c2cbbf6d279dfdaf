# prometheus-operator/prometheus-operator 6adcebc50: StatusReporter.Process and combinedStatus
# (pkg/prometheus/operator.go), Update and StatusAndReasonForAvailableCondition (pkg/operator/statefulset_reporter.go).

# spec.replicas is for each shard, while the counters of the status add up all shards.
- group: monitoring.coreos.com
  kinds: [Prometheus, PrometheusAgent]
  resources: [prometheuses, prometheusagents]
  conditionStatuses: [Degraded]
  inequalities: &inequalities
    - status.availableReplicas <= status.replicas
    - status.unavailableReplicas <= status.replicas
    - status.updatedReplicas <= status.replicas
  states: &states
    - {when: spec.paused == true, state: Suspended}
    - {when: "status.conditions[type=Reconciled].status == False", state: NotReady}
    - {when: "status.conditions[type=Available].reason == StatefulSetNotFound", state: Progressing}
    - {when: {allOf: [status.replicas > 0, spec.replicas == 0]}, state: Progressing}
    # With OnDelete, old pods stay until someone deletes them.
    - when: {allOf: ["status.conditions[type=Available].status == True", &by-hand spec.updateStrategy.type == OnDelete]}
      state: Ready
    - when: {allOf: [{exists: "status.conditions[type=Available].status"}, *by-hand]}
      state: NotReady
    - {when: status.updatedReplicas < status.replicas, state: Progressing}
    - field: status.conditions[type=Available].status
      words: {Ready: ["True"], NotReady: ["False", Degraded]}
      message: status.conditions[type=Available].message
    # Early releases write no status, so none is owed.
    - {when: {allOf: ["status.conditions[type=Available].status == ''", status.replicas == 0]}, state: Unknown}
  expectations:
    - when: status.conditions[type=Available].status == True
      require:
        - {every: status.shardStatuses, holds: item.availableReplicas >= spec.replicas}
    # A shard with no pod makes the whole unavailable.
    - when: status.conditions[type=Available].status == Degraded
      require:
        - {every: status.shardStatuses, holds: {anyOf: [item.availableReplicas > 0, item.replicas == 0]}}

- group: monitoring.coreos.com
  kinds: [Alertmanager, ThanosRuler]
  resources: [alertmanagers, thanosrulers]
  conditionStatuses: [Degraded]
  inequalities: *inequalities
  states: *states
  expectations:
    - when: status.conditions[type=Available].status == True
      require: [status.availableReplicas >= spec.replicas]

# WorkloadBinding (pkg/apis/monitoring/v1/types.go). Only behind a feature gate does each workload that selects one of
# these say whether it accepts it.
- group: monitoring.coreos.com
  kinds: [AlertmanagerConfig, PodMonitor, Probe, PrometheusRule, ScrapeConfig, ServiceMonitor]
  readyIfExists: true
  states:
    - when: status.bindings[0].conditions[type=Accepted].status == False
      state: NotReady
      message: status.bindings[0].conditions[type=Accepted].message
    - when:
        allOf:
          - exists: status.bindings
          - {every: status.bindings, holds: "item.conditions[type=Accepted].status != False"}
      state: Ready
    - {when: {exists: status.bindings}, state: NotReady}

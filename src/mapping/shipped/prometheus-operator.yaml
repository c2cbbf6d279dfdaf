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
    - {when: status.updatedReplicas < status.replicas, state: Progressing}
    - {when: {allOf: [status.replicas > 0, spec.replicas == 0]}, state: Progressing}
    - field: status.conditions[type=Available].status
      words: {Ready: ["True"], NotReady: ["False", Degraded]}
      message: status.conditions[type=Available].message
  expectations:
    - when: status.conditions[type=Available].status == True
      require:
        - {every: status.shardStatuses, holds: item.availableReplicas >= spec.replicas}

- group: monitoring.coreos.com
  kinds: [Alertmanager, ThanosRuler]
  resources: [alertmanagers, thanosrulers]
  conditionStatuses: [Degraded]
  inequalities: *inequalities
  states: *states
  expectations:
    - when: status.conditions[type=Available].status == True
      require: [status.availableReplicas >= spec.replicas]

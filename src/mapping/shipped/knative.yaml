# knative/serving 98e5ef90aa: the condition sets in pkg/apis/serving/v1, computeActiveCondition
# (pkg/reconciler/autoscaling/kpa/kpa.go) and reconcilePublicEndpoints (pkg/reconciler/serverlessservice); and
# findUnhappyDependent in knative.dev/pkg (apis/condition_set.go).

# Ready speaks for the latest revision and those with traffic. Older ones stay, whether they work or not.
- group: serving.knative.dev
  kinds: [Service]
  resources: [services]
  dependents: ignored
  claims:
    - when: status.conditions[type=Ready].status == True
      require:
        - status.conditions[type=ConfigurationsReady].status == True
        - status.conditions[type=RoutesReady].status == True

- group: serving.knative.dev
  kinds: [Configuration]
  resources: [configurations]
  dependents: ignored

- group: serving.knative.dev
  kinds: [Route]
  resources: [routes]
  claims:
    - when: status.conditions[type=Ready].status == True
      require:
        - status.conditions[type=AllTrafficAssigned].status != False
        - status.conditions[type=IngressReady].status != False

# A revision that is scaled to zero stays Ready, with Active False.
- group: serving.knative.dev
  kinds: [Revision]
  resources: [revisions]
  claims:
    - when: status.conditions[type=Ready].status == True
      require:
        - status.conditions[type=ResourcesAvailable].status != False
        - status.conditions[type=ContainerHealthy].status != False

# These two stop being Ready whenever their revision is idle.
- group: autoscaling.internal.knative.dev
  kinds: [PodAutoscaler]
  resources: [podautoscalers]
  states:
    - {when: "status.conditions[type=Active].reason == NoTraffic", state: Suspended}

- group: networking.internal.knative.dev
  kinds: [ServerlessService]
  resources: [serverlessservices]
  states:
    - when: {allOf: ["status.conditions[type=Ready].reason == NoHealthyBackends", spec.mode == Proxy]}
      state: Suspended

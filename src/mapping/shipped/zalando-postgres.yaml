# zalando/postgres-operator a7aaad0a: the ClusterStatus constants in pkg/apis/acid.zalan.do/v1. The periodic sync
# takes a failed cluster back to Running.
- group: acid.zalan.do
  kinds: [postgresql]
  resources: [postgresqls]
  states:
    - field: status.PostgresClusterStatus
      words:
        Ready: [Running]
        Progressing: [Creating, Updating]
        NotReady: [CreateFailed, UpdateFailed, SyncFailed]
        Failed: [Invalid]
  # labelsSet, poolerLabelsSet and ownerReferences (pkg/cluster). Owner references are off by default, and the
  # operator's configuration can change these labels, so finding nothing is no evidence. Create waits for the pods
  # before it says Running. A sync also fails over roles and databases, with every pod ready.
  links:
    - relation: manages
      kinds: [StatefulSet.apps]
      labels: &database {application: spilo, cluster-name: $name}
      when: status.PostgresClusterStatus == Running
      optional: true
      promises: ready
    - {relation: manages, kinds: [StatefulSet.apps], labels: *database, optional: true}
    - relation: manages
      kinds: [Deployment.apps]
      labels: {application: db-connection-pooler, cluster-name: $name}
      optional: true

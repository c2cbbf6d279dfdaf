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

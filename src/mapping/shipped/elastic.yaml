# elastic/cloud-on-k8s 7b93383d8: pkg/apis/elasticsearch/v1/status.go. The phase is the operator's progress and the
# health is Elasticsearch's own: yellow lacks a replica shard, red a primary one. The other kinds have only a health,
# which the conventions read.
- group: elasticsearch.k8s.elastic.co
  kinds: [Elasticsearch]
  resources: [elasticsearches]
  states:
    - field: status.phase
      words: {Progressing: [ApplyingChanges, MigratingData], NotReady: [Stalled], Failed: [Invalid]}
    - field: status.health
      words: {Ready: [green], NotReady: [yellow, red], Unknown: [unknown]}

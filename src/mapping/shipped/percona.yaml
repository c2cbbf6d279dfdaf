# percona/percona-xtradb-cluster-operator b3b0b10a7: the states and AddCondition in pkg/apis/pxc/v1, and
# pkg/controller/pxc/status.go. percona/percona-server-mongodb-operator b15af5003: the states in pkg/apis/psmdb/v1.

# The conditions log past states, each still True. A cluster leaves `error` on its next good pass.
- group: pxc.percona.com
  kinds: [PerconaXtraDBCluster]
  resources: [perconaxtradbclusters]
  # Of the condition `tls`: reconcileTLSToggle in pkg/controller/pxc/tls.go.
  conditionStatuses: [enabled, disabled]
  conditionHistory: true
  states:
    - field: status.state
      words: &cluster-words
        Ready: [ready]
        Progressing: [initializing, stopping]
        Suspended: [paused]
        NotReady: [error]
      message: status.message[0]

- group: pxc.percona.com
  kinds: [PerconaXtraDBClusterBackup]
  resources: [perconaxtradbclusterbackups]
  states:
    - field: status.state
      words: {Progressing: [Starting, Running], Suspended: [Suspended], Succeeded: [Succeeded], Failed: [Failed]}
      message: status.error

# Every other word names a step on the way.
- group: pxc.percona.com
  kinds: [PerconaXtraDBClusterRestore]
  resources: [perconaxtradbclusterrestores]
  states:
    - field: status.state
      words: {Succeeded: [Succeeded], Failed: [Failed]}
      message: status.comments
    - {when: {exists: status.state}, state: Progressing}

# Earlier releases log their conditions in the same way.
- group: psmdb.percona.com
  kinds: [PerconaServerMongoDB]
  resources: [perconaservermongodbs]
  conditionHistory: true
  states:
    - {field: status.state, words: *cluster-words, message: status.message}

# Here `ready` means finished.
- group: psmdb.percona.com
  kinds: [PerconaServerMongoDBBackup, PerconaServerMongoDBRestore]
  resources: [perconaservermongodbbackups, perconaservermongodbrestores]
  states:
    - field: status.state
      words: {Progressing: [waiting, requested, running], Succeeded: [ready], Failed: [error, rejected]}
      message: status.error

# cloudnative-pg/cloudnative-pg a95a534db: the phases and statuses in api/v1, SetClusterReadyCondition
# (pkg/resources/status/transactions.go), EnrichStatus (pkg/reconciler/hibernation and persistentvolumeclaim) and
# BackupReconciler.Reconcile (internal/controller/backup_controller.go).

# Hibernation keeps the healthy phase and Ready=True with no pods. Instances are counted by their volumes and ready
# instances by their pods, so neither bounds the other.
- group: postgresql.cnpg.io
  kinds: [Cluster]
  resources: [clusters]
  states:
    - when: status.conditions[type="cnpg.io/hibernation"].status == True
      state: Suspended
    - field: status.conditions[type="cnpg.io/hibernation"].reason
      words: {Progressing: [DeletingPods, WaitingPodsDeletion]}
    - when: {allOf: [status.readyInstances < status.instances, "status.phase == 'Cluster in healthy state'"]}
      state: NotReady
    # There is no observed generation, so only the count shows that a new size has not been acted on.
    - when: {allOf: [status.instances != spec.instances, "status.phase == 'Cluster in healthy state'"]}
      state: Progressing
    - field: status.phase
      message: status.phaseReason
      words:
        Ready: [Cluster in healthy state]
        Progressing:
          - Applying configuration
          - Cluster upgrade delayed
          - Creating a new replica
          - Online upgrade in progress
          - Primary instance is being restarted in-place
          - Primary instance is being restarted without a switchover
          - Promoting to primary cluster
          - Setting up primary
          - Switchover in progress
          - Upgrading cluster
          - Upgrading Postgres major version
          - Waiting for the instances to become active
        Suspended: [Waiting for user action]
        NotReady:
          - Cluster cannot execute instance online upgrade due to missing architecture binary
          - Cluster cannot proceed to reconciliation due to an error while interacting with plugins
          - Cluster cannot proceed to reconciliation due to an unknown plugin being required
          - Cluster has incomplete or invalid image catalog
          - Failing over
          - Unable to create required cluster objects
        Failed:
          - Cluster is unrecoverable and needs manual intervention
          - Invalid cluster definition
  expectations:
    - when: status.conditions[type=Ready].status == False
      require: ["status.phase != 'Cluster in healthy state'"]
    # The operator waits for unready instances without changing the phase.
    - when: status.phase == 'Cluster in healthy state'
      require:
        - anyOf:
            - status.readyInstances >= status.instances
            - exists: status.conditions[type="cnpg.io/hibernation"].status

- group: postgresql.cnpg.io
  kinds: [Backup]
  resources: [backups]
  states:
    - field: status.phase
      words:
        Progressing: [pending, started, running, finalizing]
        NotReady: [walArchivingFailing]
        Succeeded: [completed]
        Failed: [failed, invalid backup definition]
      final: [completed, failed]
      message: status.error

- group: postgresql.cnpg.io
  kinds: [Pooler]
  resources: [poolers]
  states:
    - field: status.phase
      words: {Ready: [active], Suspended: [paused], NotReady: [inactive, failed]}
      message: status.phaseReason

- group: postgresql.cnpg.io
  kinds: [Database, DatabaseRole, Publication, Subscription]
  resources: [databases, databaseroles, publications, subscriptions]
  states:
    - {when: status.applied == true, state: Ready}
    - {when: {exists: status.message}, state: NotReady, message: status.message}

# ScheduledBackupStatus holds times, and why the spec was refused. A schedule may own its backups, and works whatever
# became of them.
- group: postgresql.cnpg.io
  kinds: [ScheduledBackup]
  readyIfExists: true
  dependents: ignored
  states:
    - {when: spec.suspend == true, state: Suspended}
    - {when: {exists: status.error}, state: NotReady, message: status.error}

# Catalogs have no status.
- group: postgresql.cnpg.io
  kinds: [ClusterImageCatalog, ImageCatalog]
  readyIfExists: true

# rook/rook d0c3b9ce6: UpdateClusterCondition and translatePhasetoState (pkg/operator/ceph/controller/conditions.go),
# checkStatus (pkg/operator/ceph/cluster/cephstatus.go) and the phases that the pool, file and object controllers write.

# Ready=True stays once the cluster has been created, and a failed pass shows only in `state`. Ceph's health speaks
# for the daemons; the cluster also owns collectors, exporters and Jobs that it works without.
- group: ceph.rook.io
  kinds: [CephCluster]
  resources: [cephclusters]
  dependents: ignored
  states:
    - {when: status.phase == Deleting, state: Terminating, message: status.message}
    - {when: status.state == Error, state: NotReady, message: status.message}
    - field: status.phase
      words: {Progressing: [Progressing, Connecting], NotReady: [Failure]}
      message: status.message
    - field: status.ceph.health
      words: {NotReady: [HEALTH_WARN, HEALTH_ERR]}
    - field: status.phase
      words: {Ready: [Ready, Connected]}

# A failure is tried again.
- group: ceph.rook.io
  kinds: [CephBlockPool, CephFilesystem, CephObjectStore, CephObjectStoreUser]
  resources: [cephblockpools, cephfilesystems, cephobjectstores, cephobjectstoreusers]
  states:
    - field: status.phase
      words:
        Ready: [Ready, Connected]
        Progressing: [Progressing, Reconciling]
        NotReady: [Failure, Failed, ReconcileFailed]
        Terminating: [Deleting]

# tigera/operator 40788b9b6: SetMetaData and set in pkg/controller/status/status.go.

# It reports on an Installation or the like, and its conditions carry the generation of that.
- group: operator.tigera.io
  kinds: [TigeraStatus]
  resources: [tigerastatuses]
  foreignGenerations: true

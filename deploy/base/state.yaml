# Generated from deploy/helm/statuslint by `make manifests`.
# statuslint fills this in. It stands here so that uninstalling removes it.
apiVersion: v1
kind: Secret
metadata:
  name: statuslint-tls
  labels:
    app.kubernetes.io/name: statuslint
    app.kubernetes.io/instance: "statuslint"
  namespace: "statuslint"
type: Opaque
---
# statuslint fills this in. It stands here so that uninstalling removes it.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: statuslint
  labels:
    app.kubernetes.io/name: statuslint
    app.kubernetes.io/instance: "statuslint"
  namespace: "statuslint"

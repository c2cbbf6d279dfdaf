# Generated from deploy/helm/statuslint by `make manifests`.
apiVersion: v1
kind: ConfigMap
metadata:
  name: statuslint
  labels:
    app.kubernetes.io/name: statuslint
    app.kubernetes.io/instance: "statuslint"
  namespace: "statuslint"
data:
  config.yaml: |
    version: 1

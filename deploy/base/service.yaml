# Generated from deploy/helm/statuslint by `make manifests`.
apiVersion: v1
kind: Service
metadata:
  name: statuslint
  labels:
    app.kubernetes.io/name: statuslint
    app.kubernetes.io/instance: "statuslint"
  namespace: "statuslint"
spec:
  selector:
    app.kubernetes.io/name: statuslint
    app.kubernetes.io/instance: "statuslint"
  ports:
    - {name: https, port: 443, targetPort: https}
    - {name: metrics, port: 8080, targetPort: metrics}

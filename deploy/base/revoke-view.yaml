# A binding that grants nothing. Earlier installs bound statuslint to `view` under this name, and `kubectl apply` neither
# deletes an object that has left the manifests nor can change a roleRef. Helm deletes it, so the chart has none.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: statuslint-view
  labels:
    app.kubernetes.io/name: statuslint
    app.kubernetes.io/instance: statuslint
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: []

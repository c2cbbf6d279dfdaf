# Registers statuslint with the API server. It expects a Service `statuslint` in the namespace `statuslint`, and a
# caBundle added to clientConfig. For a server on your own machine use register-local.sh instead.
# To switch it off: kubectl delete validatingwebhookconfiguration statuslint
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: statuslint
  labels:
    app.kubernetes.io/name: statuslint
webhooks:
  # Audit annotations are stored under this name.
  - name: status.statuslint.internal
    admissionReviewVersions: [v1]
    sideEffects: None
    # A kubelet writes its statuses one at a time, so a webhook that hangs costs it the timeout for every pod.
    failurePolicy: Ignore
    timeoutSeconds: 1
    clientConfig:
      service: {namespace: statuslint, name: statuslint, path: /validate, port: 443}
    # The webhook's own readiness is a pod status write.
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, statuslint]}
    # These would not be judged, so they need not wait for an answer.
    matchConditions:
      - name: not-an-edit-by-the-control-plane
        expression: >-
          (has(request.subResource) && request.subResource == 'status') ||
          !(request.userInfo.username.startsWith('system:node:') ||
          request.userInfo.username.startsWith('system:serviceaccount:kube-system:'))
    # CREATE is left out because the API server resets the status on creation. A custom kind without a status
    # subresource does need it; see docs/custom-resources.md.
    rules:
      - operations: [UPDATE, DELETE]
        apiGroups: [""]
        apiVersions: [v1]
        resources: [pods, pods/status, replicationcontrollers, replicationcontrollers/status]
      - operations: [UPDATE, DELETE]
        apiGroups: [apps]
        apiVersions: [v1]
        resources:
          [deployments, deployments/status, replicasets, replicasets/status,
           statefulsets, statefulsets/status, daemonsets, daemonsets/status]
      - operations: [UPDATE, DELETE]
        apiGroups: [batch]
        apiVersions: [v1]
        resources: [jobs, jobs/status, cronjobs, cronjobs/status]
      # The rest match nothing on a cluster without these kinds.
      - operations: [UPDATE, DELETE]
        apiGroups: [leaderworkerset.x-k8s.io]
        apiVersions: ["*"]
        resources: [leaderworkersets, leaderworkersets/status]
      - operations: [UPDATE, DELETE]
        apiGroups: [argoproj.io, jobset.x-k8s.io, apps.kruise.io, serving.knative.dev, ray.io]
        apiVersions: ["*"]
        resources:
          [rollouts, rollouts/status, jobsets, jobsets/status, clonesets, clonesets/status,
           services, services/status, rayclusters, rayclusters/status]
      - operations: [UPDATE, DELETE]
        apiGroups: [kubeflow.org, trainer.kubeflow.org]
        apiVersions: ["*"]
        resources:
          [trainjobs, trainjobs/status, jaxjobs, jaxjobs/status, mpijobs, mpijobs/status,
           paddlejobs, paddlejobs/status, pytorchjobs, pytorchjobs/status,
           tfjobs, tfjobs/status, xgboostjobs, xgboostjobs/status]

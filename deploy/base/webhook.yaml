# Generated from deploy/helm/statuslint by `make manifests`.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: statuslint
  labels:
    app.kubernetes.io/name: statuslint
    app.kubernetes.io/instance: "statuslint"
webhooks:
  # Audit annotations are stored under this name.
  - name: status.statuslint.internal
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 1
    # A caBundle that is injected must not stand here, or every apply would reset it.
    clientConfig:
      service: {namespace: "statuslint", name: statuslint, path: /validate, port: 443}
    # The webhook's own readiness is a pod status write.
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","statuslint"]
    # These would not be judged, so they need not wait for an answer.
    matchConditions:
      - name: not-an-edit-by-the-control-plane
        expression: >-
          (has(request.subResource) && request.subResource == 'status') ||
          !(request.userInfo.username.startsWith('system:node:') ||
          request.userInfo.username.startsWith('system:kube-') ||
          request.userInfo.username.startsWith('system:serviceaccount:kube-system:') ||
          request.userInfo.username == 'system:serviceaccount:statuslint:statuslint')
    # The API server resets the status on creation, unless a kind has no status subresource.
    rules:
      - operations: [UPDATE, DELETE]
        apiGroups: [""]
        apiVersions: [v1]
        resources: [pods, pods/status]
      - operations: [UPDATE, DELETE]
        apiGroups: [""]
        apiVersions: [v1]
        resources: [replicationcontrollers, replicationcontrollers/status, replicationcontrollers/scale]
      - operations: [UPDATE, DELETE]
        apiGroups: ["apps"]
        apiVersions: [v1]
        resources: [deployments, deployments/status, deployments/scale, replicasets, replicasets/status, replicasets/scale, statefulsets, statefulsets/status, statefulsets/scale]
      - operations: [UPDATE, DELETE]
        apiGroups: ["apps"]
        apiVersions: [v1]
        resources: [daemonsets, daemonsets/status]
      - operations: [UPDATE, DELETE]
        apiGroups: ["batch"]
        apiVersions: [v1]
        resources: [jobs, jobs/status, cronjobs, cronjobs/status]
      - operations: [UPDATE, DELETE]
        apiGroups: ["leaderworkerset.x-k8s.io"]
        apiVersions: [v1]
        resources: [leaderworkersets, leaderworkersets/status, leaderworkersets/scale]
      - operations: [UPDATE, DELETE]
        apiGroups: ["argoproj.io"]
        apiVersions: [v1alpha1]
        resources: [rollouts, rollouts/status, rollouts/scale]
      - operations: [UPDATE, DELETE]
        apiGroups: ["jobset.x-k8s.io"]
        apiVersions: [v1alpha2]
        resources: [jobsets, jobsets/status, jobsets/scale]
      - operations: [UPDATE, DELETE]
        apiGroups: ["apps.kruise.io"]
        apiVersions: [v1alpha1]
        resources: [clonesets, clonesets/status, clonesets/scale]
      - operations: [UPDATE, DELETE]
        apiGroups: ["serving.knative.dev"]
        apiVersions: [v1]
        resources: [services, services/status, services/scale]
      - operations: [UPDATE, DELETE]
        apiGroups: ["kubeflow.org"]
        apiVersions: [v1]
        resources: [jaxjobs, jaxjobs/status, jaxjobs/scale, mpijobs, mpijobs/status, mpijobs/scale, paddlejobs, paddlejobs/status, paddlejobs/scale, pytorchjobs, pytorchjobs/status, pytorchjobs/scale, tfjobs, tfjobs/status, tfjobs/scale, xgboostjobs, xgboostjobs/status, xgboostjobs/scale]
      - operations: [UPDATE, DELETE]
        apiGroups: ["kubeflow.org"]
        apiVersions: [v2beta1]
        resources: [mpijobs, mpijobs/status, mpijobs/scale]
      - operations: [UPDATE, DELETE]
        apiGroups: ["trainer.kubeflow.org"]
        apiVersions: [v1alpha1]
        resources: [trainjobs, trainjobs/status, trainjobs/scale]
      - operations: [UPDATE, DELETE]
        apiGroups: ["ray.io"]
        apiVersions: [v1]
        resources: [rayclusters, rayclusters/status, rayclusters/scale]

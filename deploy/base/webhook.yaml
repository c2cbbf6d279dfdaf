# Generated from deploy/helm/statuslint by `make manifests`.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: statuslint
  labels:
    app.kubernetes.io/instance: statuslint
    app.kubernetes.io/name: statuslint
  annotations:
    admissions.enforcer/disabled: "true"
webhooks:
  # Audit annotations are stored under this name.
  - name: status.statuslint.internal
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    # Otherwise the API server may convert an object for us, and a failed conversion fails the write.
    matchPolicy: Exact
    timeoutSeconds: 1
    # A caBundle that is injected must not stand here, or every apply would reset it.
    clientConfig:
      service: {namespace: "statuslint", name: statuslint, path: /validate, port: 443}
    matchConditions:
      # A namespaceSelector would fail the delete of any object that has outlived its namespace.
      - name: not-in-an-excluded-namespace
        expression: >-
          !has(request.namespace) || !(request.namespace in ["kube-system","statuslint"])
      # These would not be judged, so they need not wait for an answer.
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
        apiVersions: ["*"]
        resources: [pods, pods/status]
      - operations: [UPDATE, DELETE]
        apiGroups: [""]
        apiVersions: ["*"]
        resources: [replicationcontrollers, replicationcontrollers/status, replicationcontrollers/scale]
      - operations: [UPDATE, DELETE]
        apiGroups: ["apps"]
        apiVersions: ["*"]
        resources: [deployments, deployments/status, deployments/scale, replicasets, replicasets/status, replicasets/scale, statefulsets, statefulsets/status, statefulsets/scale]
      - operations: [UPDATE, DELETE]
        apiGroups: ["apps"]
        apiVersions: ["*"]
        resources: [daemonsets, daemonsets/status]
      - operations: [UPDATE, DELETE]
        apiGroups: ["batch"]
        apiVersions: ["*"]
        resources: [jobs, jobs/status, cronjobs, cronjobs/status]
      - operations: [UPDATE, DELETE]
        apiGroups: ["leaderworkerset.x-k8s.io"]
        apiVersions: ["*"]
        resources: [leaderworkersets, leaderworkersets/status, leaderworkersets/scale]
      - operations: [UPDATE, DELETE]
        apiGroups: ["argoproj.io"]
        apiVersions: ["*"]
        resources: [rollouts, rollouts/status, rollouts/scale]
      - operations: [UPDATE, DELETE]
        apiGroups: ["jobset.x-k8s.io"]
        apiVersions: ["*"]
        resources: [jobsets, jobsets/status, jobsets/scale]
      - operations: [UPDATE, DELETE]
        apiGroups: ["apps.kruise.io"]
        apiVersions: ["*"]
        resources: [clonesets, clonesets/status, clonesets/scale]
      - operations: [UPDATE, DELETE]
        apiGroups: ["serving.knative.dev"]
        apiVersions: ["*"]
        resources: [services, services/status, services/scale]
      - operations: [UPDATE, DELETE]
        apiGroups: ["kubeflow.org"]
        apiVersions: ["*"]
        resources: [jaxjobs, jaxjobs/status, jaxjobs/scale, mpijobs, mpijobs/status, mpijobs/scale, paddlejobs, paddlejobs/status, paddlejobs/scale, pytorchjobs, pytorchjobs/status, pytorchjobs/scale, tfjobs, tfjobs/status, tfjobs/scale, xgboostjobs, xgboostjobs/status, xgboostjobs/scale]
      - operations: [UPDATE, DELETE]
        apiGroups: ["trainer.kubeflow.org"]
        apiVersions: ["*"]
        resources: [trainjobs, trainjobs/status, trainjobs/scale]
      - operations: [UPDATE, DELETE]
        apiGroups: ["ray.io"]
        apiVersions: ["*"]
        resources: [rayclusters, rayclusters/status, rayclusters/scale]
  # Tells a person who edits or deletes any other custom resource of its open findings.
  - name: edits.statuslint.internal
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    # Otherwise the API server may convert an object for us, and a failed conversion fails the write.
    matchPolicy: Exact
    timeoutSeconds: 1
    # A caBundle that is injected must not stand here, or every apply would reset it.
    clientConfig:
      service: {namespace: "statuslint", name: statuslint, path: /validate, port: 443}
    # A rule cannot say "custom kinds", so the conditions do. One that cannot be evaluated skips the call.
    rules:
      - operations: [UPDATE, DELETE]
        apiGroups: ["*"]
        apiVersions: ["*"]
        resources: ["*"]
    matchConditions:
      - name: a-custom-kind
        expression: >-
          request.resource.group.contains('.') && (!request.resource.group.endsWith('.k8s.io') ||
          request.resource.group in ['autoscaling.k8s.io', 'gateway.networking.k8s.io', 'snapshot.storage.k8s.io'])
      - name: by-a-person
        expression: >-
          request.userInfo.username == 'system:admin' ||
          !request.userInfo.username.matches('^(system:|eks:|aksService$)')
      # Without a status subresource an edit can be a status write, which deny mode could refuse.
      - name: has-a-status-and-leaves-it
        expression: >-
          oldObject != null && has(oldObject.status) &&
          (request.operation == 'DELETE' || (has(object.status) && object.status == oldObject.status))
      # A namespaceSelector would fail the delete of any object that has outlived its namespace.
      - name: not-in-an-excluded-namespace
        expression: >-
          !has(request.namespace) || !(request.namespace in ["kube-system","statuslint"])
      - name: not-reviewed-above
        expression: >-
          !(request.resource.resource + '.' + request.resource.group in [
          'leaderworkersets.leaderworkerset.x-k8s.io', 'rollouts.argoproj.io', 'jobsets.jobset.x-k8s.io',
          'clonesets.apps.kruise.io', 'services.serving.knative.dev', 'jaxjobs.kubeflow.org',
          'mpijobs.kubeflow.org', 'paddlejobs.kubeflow.org', 'pytorchjobs.kubeflow.org',
          'tfjobs.kubeflow.org', 'xgboostjobs.kubeflow.org', 'trainjobs.trainer.kubeflow.org',
          'rayclusters.ray.io'])

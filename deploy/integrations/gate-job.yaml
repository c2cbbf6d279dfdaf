# A Job that fails an Argo CD or Flux sync unless the workloads of its namespace become truly ready.
# Set the image and the selector. docs/integrations.md says where the file goes.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: statuslint-gate
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: statuslint-gate
rules:
  - {apiGroups: [""], resources: [pods, replicationcontrollers], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [deployments, replicasets, statefulsets, daemonsets], verbs: [list, watch]}
  - {apiGroups: [batch], resources: [jobs, cronjobs], verbs: [list, watch]}
  # These say why a pod does not start. A failed mount and some refused pods show only in Events.
  - {apiGroups: [""], resources: [events, persistentvolumeclaims, serviceaccounts], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: statuslint-gate
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: statuslint-gate}
subjects: [{kind: ServiceAccount, name: statuslint-gate}]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: statuslint-gate
  labels: {statuslint/gate: "true"}
  annotations:
    argocd.argoproj.io/hook: PostSync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation
    # In a chart, which is how a Flux HelmRelease runs it.
    helm.sh/hook: post-install,post-upgrade
    helm.sh/hook-delete-policy: before-hook-creation
    # Lets a Flux Kustomization replace the Job when its pod template changes.
    kustomize.toolkit.fluxcd.io/force: enabled
spec:
  backoffLimit: 0
  # Ends a gate whose own pod cannot start. Keep it above --timeout.
  activeDeadlineSeconds: 420
  # A gate that is evicted has no verdict, so it runs again.
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget}]
  template:
    metadata:
      labels: {statuslint/gate: "true"}
    spec:
      serviceAccountName: statuslint-gate
      restartPolicy: Never
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: wait
          image: localhost/statuslint:0.1.0
          args:
            - wait
            # The last term keeps the Job from waiting for itself when a tool gives it the application's labels.
            - --selector=app.kubernetes.io/part-of=shop,!statuslint/gate
            - --timeout=4m
          # Puts the cause of a failure into the pod's status.
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            requests: {cpu: 10m, memory: 64Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}

# Keeps open findings in an annotation on built-in workloads and LeaderWorkerSets.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../base]
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --annotate}
  - target: {kind: ClusterRole, name: statuslint}
    patch: |
      - op: add
        path: /rules/-
        value:
          apiGroups: ["", apps, batch, leaderworkerset.x-k8s.io]
          resources:
            [pods, replicationcontrollers, deployments, replicasets, statefulsets, daemonsets, jobs, cronjobs, leaderworkersets]
          verbs: [patch]

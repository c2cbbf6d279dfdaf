# karmada-io/karmada f8fdd02df, and the releases from v1.0 on.
# The resource detector (pkg/detector) labels a template once a policy claims it. The template's status is summed up
# from the member clusters, where its pods run. The copies there keep those labels, and get others beside them.
- group: policy.karmada.io
  kinds: [PropagationPolicy, ClusterPropagationPolicy]
  readyIfExists: true
  propagates:
    labels:
      - propagationpolicy.karmada.io/permanent-id
      - clusterpropagationpolicy.karmada.io/permanent-id
      - propagationpolicy.karmada.io/name
      - clusterpropagationpolicy.karmada.io/name
    unless: [karmada.io/managed, work.karmada.io/name, work.karmada.io/permanent-id]

# Like the policies above, these have no status (charts/karmada/_crds).
- group: policy.karmada.io
  kinds: [ClusterOverridePolicy, OverridePolicy]
  readyIfExists: true

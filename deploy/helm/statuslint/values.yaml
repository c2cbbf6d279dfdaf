image:
  # No image is published. docs/install.md says how to build one.
  repository: localhost/statuslint
  # Defaults to the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2

# The config file, as docs/configuration.md describes it. A change takes effect without a restart.
# Helm checks it against the schema; `statuslint --config FILE rules` checks the rest.
config:
  version: 1

# Custom kinds whose status writes go through the webhook, in every version. The watcher may read them too:
#   - {group: example.com, resource: widgets}
# Add `statusSubresource: false` for a kind without that subresource.
customResources: []
# Review the status writes of Argo Rollouts, JobSet, CloneSet, Knative, Kubeflow and Ray, and let the watcher read
# every custom kind that has a shipped mapping.
mappedResources: true

webhook:
  # False keeps statuslint off the write path.
  enabled: true
  # A kubelet writes its statuses one at a time, so a webhook that hangs costs it the timeout for every pod.
  timeoutSeconds: 1
  # The release's own namespace is always left out too.
  excludedNamespaces: [kube-system]
  objectSelector: {}
  # Tell a person who edits or deletes any custom resource of its open findings. Needs the watcher and Kubernetes 1.30.
  customEdits: true
  # For the ValidatingWebhookConfiguration.
  annotations:
    # Otherwise AKS adds a namespaceSelector, which fails the delete of any object that has outlived its namespace.
    admissions.enforcer/disabled: "true"
  labels: {}

watcher:
  enabled: true
  # The classes of findings that get an Event.
  events:
    contradiction: true
    misleading: true
  # Keep open findings in an annotation on the object. This grants the right to patch the built-in workloads and
  # the custom kinds whose status writes are reviewed, and no others.
  annotate: false
  # Keep open findings in Reports and ClusterReports of openreports.io, whose CRDs you install. This grants the right
  # to write and delete any of them. See docs/watcher.md.
  openReports: false
  # Give metrics a namespace label, and a series for each unwell object, which the alerts on those need. Whoever can read
  # the metrics then sees those names. This grants the right to list Events. See docs/monitoring.md.
  stateMetrics: false
  # Read what operators add to the ClusterRole `view`. That role's own rules, such as for ConfigMaps and logs, stay out.
  viewRole: true
  # More kinds that the watcher may list and watch, as PLURAL.GROUP: [widgets.example.com]
  readResources: []
  # API groups of which it may list and watch every kind, even those that hold credentials. "" and "*" are refused.
  readGroups: []
  # The memory for stored objects, past which the largest custom kind is dropped. Defaults to 256Mi.
  # Keep it to about half of the memory limit.
  budget: ""

audit:
  # Take an API server's audit events at POST /audit. See docs/audit.md.
  enabled: false

certificates:
  # self: made and renewed by statuslint. certManager and existingSecret: mounted, and never written.
  mode: self
  self:
    lifetime: 365d
    caLifetime: 3650d
  certManager:
    # Without one, the chart adds a CA and an Issuer of its own.
    issuerRef: {}
  existingSecret:
    # A Secret with tls.crt and tls.key, valid for the Service's name NAME.NAMESPACE.svc.
    name: ""
    # Its CA in PEM. Leave it empty if something else injects the caBundle.
    caBundle: ""

# With a CA in PEM, callers must show a certificate from it, and with names, one for one of those.
clientAuth:
  ca: ""
  names: []

# Some managed clusters let the API server reach only a few ports on nodes, such as 10250.
port: 8443
metricsPort: 8080
service:
  clusterIP: ""

logLevel: info
extraArgs: []

# No CPU limit: throttling would hold up status writes.
resources:
  requests: {cpu: 100m, memory: 64Mi}
  limits: {memory: 512Mi}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
podAnnotations: {}

networkPolicy:
  enabled: false
  # NetworkPolicy peers. An empty list admits everyone to that port.
  apiServers: []
  scrapers: []

# The first two need the Prometheus operator, and the third Grafana's dashboard sidecar.
serviceMonitor:
  enabled: false
  labels: {}
alerts:
  enabled: false
  labels: {}
  # With watcher.stateMetrics: how long an object must be unwell, or claim to be ready and not be, before it fires.
  unwellFor: 15m
  falseReadyFor: 5m
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

# Generated from deploy/helm/statuslint by `make manifests`.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: statuslint
  labels:
    app.kubernetes.io/name: statuslint
    app.kubernetes.io/instance: "statuslint"
  namespace: "statuslint"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: statuslint
  labels:
    app.kubernetes.io/name: statuslint
    app.kubernetes.io/instance: "statuslint"
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [replicationcontrollers]
    verbs: [list, watch]
  - apiGroups: ["apps"]
    resources: [deployments, replicasets, statefulsets]
    verbs: [list, watch]
  - apiGroups: ["apps"]
    resources: [daemonsets]
    verbs: [list, watch]
  - apiGroups: ["batch"]
    resources: [jobs, cronjobs]
    verbs: [list, watch]
  - apiGroups: ["leaderworkerset.x-k8s.io"]
    resources: [leaderworkersets]
    verbs: [list, watch]
  - apiGroups: ["argoproj.io"]
    resources: [rollouts]
    verbs: [list, watch]
  - apiGroups: ["jobset.x-k8s.io"]
    resources: [jobsets]
    verbs: [list, watch]
  - apiGroups: ["apps.kruise.io"]
    resources: [clonesets]
    verbs: [list, watch]
  - apiGroups: ["serving.knative.dev"]
    resources: [services]
    verbs: [list, watch]
  - apiGroups: ["kubeflow.org"]
    resources: [jaxjobs, mpijobs, paddlejobs, pytorchjobs, tfjobs, xgboostjobs]
    verbs: [list, watch]
  - apiGroups: ["trainer.kubeflow.org"]
    resources: [trainjobs]
    verbs: [list, watch]
  - apiGroups: ["ray.io"]
    resources: [rayclusters]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [namespaces, nodes]
    verbs: [list, watch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list, watch]
  # What Services and claims are linked to.
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [list, watch]
  # The kinds that have a mapping or are named.
  - apiGroups: [""]
    resources: ["persistentvolumeclaims","persistentvolumes","resourcequotas","services"]
    verbs: [list, watch]
  - apiGroups: ["acid.zalan.do"]
    resources: ["postgresqls"]
    verbs: [list, watch]
  - apiGroups: ["acme.cert-manager.io"]
    resources: ["challenges","orders"]
    verbs: [list, watch]
  - apiGroups: ["apiextensions.crossplane.io"]
    resources: ["compositeresourcedefinitions"]
    verbs: [list, watch]
  - apiGroups: ["apps.kruise.io"]
    resources: ["broadcastjobs","clonesets","daemonsets","imagepulljobs","sidecarsets","statefulsets"]
    verbs: [list, watch]
  - apiGroups: ["argoproj.io"]
    resources: ["analysisruns","applications","applicationsets","cronworkflows","experiments","rollouts","workflows"]
    verbs: [list, watch]
  - apiGroups: ["autoscaling"]
    resources: ["horizontalpodautoscalers"]
    verbs: [list, watch]
  - apiGroups: ["autoscaling.internal.knative.dev"]
    resources: ["podautoscalers"]
    verbs: [list, watch]
  - apiGroups: ["autoscaling.k8s.io"]
    resources: ["verticalpodautoscalers"]
    verbs: [list, watch]
  - apiGroups: ["ceph.rook.io"]
    resources: ["cephblockpools","cephclusters","cephfilesystems","cephobjectstores","cephobjectstoreusers"]
    verbs: [list, watch]
  - apiGroups: ["cert-manager.io"]
    resources: ["certificaterequests","certificates","clusterissuers","issuers"]
    verbs: [list, watch]
  - apiGroups: ["certificates.k8s.io"]
    resources: ["certificatesigningrequests"]
    verbs: [list, watch]
  - apiGroups: ["cilium.io"]
    resources: ["ciliumbgpclusterconfigs","ciliumbgppeerconfigs","ciliuml2announcementpolicies","ciliumloadbalancerippools"]
    verbs: [list, watch]
  - apiGroups: ["cluster.x-k8s.io"]
    resources: ["clusters","machinedeployments","machinehealthchecks","machinepools","machines","machinesets"]
    verbs: [list, watch]
  - apiGroups: ["config.openshift.io"]
    resources: ["clusteroperators","clusterversions"]
    verbs: [list, watch]
  - apiGroups: ["controlplane.cluster.x-k8s.io"]
    resources: ["kubeadmcontrolplanes"]
    verbs: [list, watch]
  - apiGroups: ["core.strimzi.io"]
    resources: ["strimzipodsets"]
    verbs: [list, watch]
  - apiGroups: ["elasticsearch.k8s.elastic.co"]
    resources: ["elasticsearches"]
    verbs: [list, watch]
  - apiGroups: ["flagger.app"]
    resources: ["canaries"]
    verbs: [list, watch]
  - apiGroups: ["flink.apache.org"]
    resources: ["flinkdeployments","flinksessionjobs"]
    verbs: [list, watch]
  - apiGroups: ["flowcontrol.apiserver.k8s.io"]
    resources: ["flowschemas"]
    verbs: [list, watch]
  - apiGroups: ["fluxcd.controlplane.io"]
    resources: ["resourcesets"]
    verbs: [list, watch]
  - apiGroups: ["gateway.networking.k8s.io"]
    resources: ["backendtlspolicies","gatewayclasses","gateways","grpcroutes","httproutes","listenersets","tcproutes","tlsroutes","udproutes"]
    verbs: [list, watch]
  - apiGroups: ["gateway.networking.x-k8s.io"]
    resources: ["xbackendtrafficpolicies"]
    verbs: [list, watch]
  - apiGroups: ["grafana.integreatly.org"]
    resources: ["grafanaalertrulegroups","grafanacontactpoints","grafanadashboards","grafanadatasources","grafanafolders","grafanas"]
    verbs: [list, watch]
  - apiGroups: ["helm.toolkit.fluxcd.io"]
    resources: ["helmreleases"]
    verbs: [list, watch]
  - apiGroups: ["image.toolkit.fluxcd.io"]
    resources: ["imagepolicies"]
    verbs: [list, watch]
  - apiGroups: ["integreatly.org"]
    resources: ["grafanas"]
    verbs: [list, watch]
  - apiGroups: ["jobset.x-k8s.io"]
    resources: ["jobsets"]
    verbs: [list, watch]
  - apiGroups: ["k8s.mariadb.com"]
    resources: ["backups","restores","sqljobs"]
    verbs: [list, watch]
  - apiGroups: ["kafka.strimzi.io"]
    resources: ["kafkabridges","kafkaconnectors","kafkaconnects","kafkamirrormaker2s","kafkanodepools","kafkarebalances","kafkas","kafkatopics","kafkausers"]
    verbs: [list, watch]
  - apiGroups: ["karpenter.sh"]
    resources: ["nodeclaims","nodepools"]
    verbs: [list, watch]
  - apiGroups: ["keda.sh"]
    resources: ["scaledjobs","scaledobjects"]
    verbs: [list, watch]
  - apiGroups: ["kubeflow.org"]
    resources: ["experiments","jaxjobs","mpijobs","notebooks","paddlejobs","pytorchjobs","suggestions","tfjobs","trials","xgboostjobs"]
    verbs: [list, watch]
  - apiGroups: ["kubevirt.io"]
    resources: ["kubevirts","virtualmachineinstancemigrations","virtualmachineinstances","virtualmachines"]
    verbs: [list, watch]
  - apiGroups: ["kueue.x-k8s.io"]
    resources: ["admissionchecks","clusterqueues","localqueues","resourceflavors","workloads"]
    verbs: [list, watch]
  - apiGroups: ["kustomize.toolkit.fluxcd.io"]
    resources: ["kustomizations"]
    verbs: [list, watch]
  - apiGroups: ["longhorn.io"]
    resources: ["engines","replicas","volumes"]
    verbs: [list, watch]
  - apiGroups: ["machineconfiguration.openshift.io"]
    resources: ["machineconfigpools"]
    verbs: [list, watch]
  - apiGroups: ["metallb.io"]
    resources: ["configurationstates"]
    verbs: [list, watch]
  - apiGroups: ["minio.min.io"]
    resources: ["tenants"]
    verbs: [list, watch]
  - apiGroups: ["monitoring.coreos.com"]
    resources: ["alertmanagers","prometheusagents","prometheuses","thanosrulers"]
    verbs: [list, watch]
  - apiGroups: ["networking.gke.io"]
    resources: ["managedcertificates"]
    verbs: [list, watch]
  - apiGroups: ["networking.internal.knative.dev"]
    resources: ["serverlessservices"]
    verbs: [list, watch]
  - apiGroups: ["networking.k8s.io"]
    resources: ["ingresses"]
    verbs: [list, watch]
  - apiGroups: ["opentelemetry.io"]
    resources: ["opentelemetrycollectors"]
    verbs: [list, watch]
  - apiGroups: ["operator.tigera.io"]
    resources: ["tigerastatuses"]
    verbs: [list, watch]
  - apiGroups: ["operators.coreos.com"]
    resources: ["catalogsources","clusterserviceversions","installplans","operatorgroups","subscriptions"]
    verbs: [list, watch]
  - apiGroups: ["pkg.crossplane.io"]
    resources: ["configurationrevisions","configurations","functionrevisions","functions","providerrevisions","providers"]
    verbs: [list, watch]
  - apiGroups: ["policy"]
    resources: ["poddisruptionbudgets"]
    verbs: [list, watch]
  - apiGroups: ["policy.kruise.io"]
    resources: ["podunavailablebudgets"]
    verbs: [list, watch]
  - apiGroups: ["postgresql.cnpg.io"]
    resources: ["backups","clusters","databaseroles","databases","poolers","publications","subscriptions"]
    verbs: [list, watch]
  - apiGroups: ["psmdb.percona.com"]
    resources: ["perconaservermongodbbackups","perconaservermongodbrestores","perconaservermongodbs"]
    verbs: [list, watch]
  - apiGroups: ["pxc.percona.com"]
    resources: ["perconaxtradbclusterbackups","perconaxtradbclusterrestores","perconaxtradbclusters"]
    verbs: [list, watch]
  - apiGroups: ["rabbitmq.com"]
    resources: ["rabbitmqclusters"]
    verbs: [list, watch]
  - apiGroups: ["ray.io"]
    resources: ["rayclusters","rayjobs","rayservices"]
    verbs: [list, watch]
  - apiGroups: ["serving.knative.dev"]
    resources: ["configurations","revisions","routes","services"]
    verbs: [list, watch]
  - apiGroups: ["serving.kserve.io"]
    resources: ["inferenceservices"]
    verbs: [list, watch]
  - apiGroups: ["snapshot.storage.k8s.io"]
    resources: ["volumesnapshotcontents","volumesnapshots"]
    verbs: [list, watch]
  - apiGroups: ["source.toolkit.fluxcd.io"]
    resources: ["buckets","externalartifacts","gitrepositories","helmcharts","helmrepositories","ocirepositories"]
    verbs: [list, watch]
  - apiGroups: ["sparkoperator.k8s.io"]
    resources: ["scheduledsparkapplications","sparkapplications"]
    verbs: [list, watch]
  - apiGroups: ["storage.k8s.io"]
    resources: ["volumeattachments"]
    verbs: [list, watch]
  - apiGroups: ["tekton.dev"]
    resources: ["pipelineruns","taskruns"]
    verbs: [list, watch]
  - apiGroups: ["templates.gatekeeper.sh"]
    resources: ["constrainttemplates"]
    verbs: [list, watch]
  - apiGroups: ["trainer.kubeflow.org"]
    resources: ["trainjobs"]
    verbs: [list, watch]
  - apiGroups: ["velero.io"]
    resources: ["backuprepositories","backups","backupstoragelocations","datadownloads","datauploads","podvolumebackups","podvolumerestores","restores","schedules"]
    verbs: [list, watch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, get, patch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [statuslint]
    verbs: [get, patch]
---
# What operators add to the role `view`. The rules that Kubernetes itself gives that role read ConfigMaps and logs.
# The control plane fills in `rules`, which must not stand here, or every apply would reset them.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: statuslint-operators
  labels:
    app.kubernetes.io/name: statuslint
    app.kubernetes.io/instance: "statuslint"
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
      matchExpressions: [{key: kubernetes.io/bootstrapping, operator: DoesNotExist}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: statuslint
  labels:
    app.kubernetes.io/name: statuslint
    app.kubernetes.io/instance: "statuslint"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: statuslint}
subjects: [{kind: ServiceAccount, namespace: "statuslint", name: statuslint}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: statuslint-operators
  labels:
    app.kubernetes.io/name: statuslint
    app.kubernetes.io/instance: "statuslint"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: statuslint-operators}
subjects: [{kind: ServiceAccount, namespace: "statuslint", name: statuslint}]
---
# RBAC cannot limit `create` to a name. It is needed only to put back what someone has deleted.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: statuslint
  labels:
    app.kubernetes.io/name: statuslint
    app.kubernetes.io/instance: "statuslint"
  namespace: "statuslint"
rules:
  - {apiGroups: [""], resources: [secrets], resourceNames: [statuslint-tls], verbs: [get, update]}
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [statuslint], verbs: [get, update]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: statuslint
  labels:
    app.kubernetes.io/name: statuslint
    app.kubernetes.io/instance: "statuslint"
  namespace: "statuslint"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: statuslint}
subjects: [{kind: ServiceAccount, namespace: "statuslint", name: statuslint}]

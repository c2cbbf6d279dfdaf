# A release of the chart that only receives audit events. One replica, so that it sees every version of an object.
replicas: 1
audit: {enabled: true}
webhook: {enabled: false}
watcher: {enabled: false}
service:
  # A free address of your cluster's Service range, the same as in kubeconfig.yaml.
  clusterIP: 10.96.0.53

# VictoriaMetrics/operator d0d258c8: StatusForChildObjects and writeAggregatedStatus (internal/controller/operator/
# factory/reconcile/status.go). These get a status from the agents, alerters or proxies that select them, and none may.
# The word is `failed` if all of those reject the object, and `operational` with a reason if only some do.
- group: operator.victoriametrics.com
  kinds:
    - VMAlertmanagerConfig
    - VMNodeScrape
    - VMPodScrape
    - VMProbe
    - VMRule
    - VMScrapeConfig
    - VMServiceScrape
    - VMStaticScrape
    - VMUser
  readyIfExists: true
  states:
    - {when: status.updateStatus == failed, state: NotReady, message: status.reason}
    - when: {allOf: [status.updateStatus == operational, {exists: status.reason}]}
      state: NotReady
      message: status.reason

# grafana/grafana-operator 60d3ebd2: GrafanaReconciler.Reconcile (controllers/grafana_controller.go) and
# buildSynchronizedCondition (controller_shared.go); v4.9.0: manageSuccess and manageError
# (controllers/grafana/grafana_controller.go).

# Version 4 ends each successful pass in the phase `reconciling`.
- group: integreatly.org
  kinds: [Grafana]
  resources: [grafanas]
  states:
    - field: status.phase
      words: {Ready: [reconciling], NotReady: [failing]}
      message: status.message

- group: grafana.integreatly.org
  kinds: [Grafana]
  resources: [grafanas]
  states:
    - &suspended {when: spec.suspend == true, state: Suspended}
    - {when: {allOf: [status.stage == complete, status.stageStatus == success]}, state: Ready}
    - field: status.stageStatus
      words: {Progressing: [in progress, success], NotReady: [failed]}
      message: status.lastMessage

# Each kind names its summary condition after itself.
- group: grafana.integreatly.org
  kinds: [GrafanaAlertRuleGroup, GrafanaContactPoint, GrafanaDashboard, GrafanaDatasource, GrafanaFolder]
  resources: [grafanaalertrulegroups, grafanacontactpoints, grafanadashboards, grafanadatasources, grafanafolders]
  states:
    - *suspended
    - {when: "status.conditions[type=InvalidSpec].status == True", state: NotReady}
    - {when: "status.conditions[type=NoMatchingInstance].status == True", state: NotReady}
    - {when: "status.conditions[type=NoMatchingFolder].status == True", state: NotReady}
    - {when: "status.conditions[type=AlertGroupSynchronized].status == False", state: NotReady}
    - {when: "status.conditions[type=AlertGroupSynchronized].status == True", state: Ready}
    - {when: "status.conditions[type=ContactPointSynchronized].status == False", state: NotReady}
    - {when: "status.conditions[type=ContactPointSynchronized].status == True", state: Ready}
    - {when: "status.conditions[type=DashboardSynchronized].status == False", state: NotReady}
    - {when: "status.conditions[type=DashboardSynchronized].status == True", state: Ready}
    - {when: "status.conditions[type=DatasourceSynchronized].status == False", state: NotReady}
    - {when: "status.conditions[type=DatasourceSynchronized].status == True", state: Ready}
    - {when: "status.conditions[type=FolderSynchronized].status == False", state: NotReady}
    - {when: "status.conditions[type=FolderSynchronized].status == True", state: Ready}

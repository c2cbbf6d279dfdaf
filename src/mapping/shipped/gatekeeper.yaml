# open-policy-agent/gatekeeper dd8507eb9: Reconcile in pkg/controller/constrainttemplate and constrainttemplatestatus.
# Each of Gatekeeper's pods reports in byPod. `created` stays true after an edit that breaks the template.
- group: templates.gatekeeper.sh
  kinds: [ConstraintTemplate]
  resources: [constrainttemplates]
  observedGeneration: &generation status.byPod[0].observedGeneration
  dependents: ignored
  states:
    - when: status.byPod[0].errors[0].code == ingest_error
      state: Failed
      final: true
      message: &error status.byPod[0].errors[0].message
    - &clean
      when:
        allOf:
          - exists: status.byPod
          - {every: status.byPod, holds: "item.errors[0].message == ''"}
      state: Ready
    # The first two pods are named for the sake of their messages.
    - &first {when: {exists: "status.byPod[0].errors"}, state: NotReady, message: *error}
    - &second {when: {exists: "status.byPod[1].errors"}, state: NotReady, message: "status.byPod[1].errors[0].message"}
    - &other {when: {exists: status.byPod}, state: NotReady}

# Reconcile and reportErrorOnConstraintStatus (pkg/controller/constraint). Each template makes a kind in this group.
# A pod enforces a constraint before it tries to make a ValidatingAdmissionPolicyBinding of it, and goes on if that
# fails. Violations are faults of other objects.
- group: constraints.gatekeeper.sh
  kinds: ["*"]
  observedGeneration: *generation
  dependents: ignored
  states:
    - when:
        allOf:
          - exists: status.byPod
          - every: status.byPod
            holds:
              allOf:
                - item.enforced == true
                - anyOf:
                    - item.errors[0].message == ''
                    - item.errors[0].message contains ValidatingAdmissionPolicy
      state: Ready
    - *first
    - *second
    - *other

# updateStatusWithError (pkg/controller/mutators/core). A conflict between two mutators ends when either is changed.
- group: mutations.gatekeeper.sh
  kinds: [Assign, AssignImage, AssignMetadata, ModifySet]
  observedGeneration: *generation
  states: [*clean, *first, *second, *other]

# setStatusError in pkg/controller/expansion and config, and setStatus in pkg/controller/externaldata. No status is
# taken to be owed, since not every release or setup runs these controllers.
- group: expansion.gatekeeper.sh
  kinds: [ExpansionTemplate]
  readyIfExists: true
  states: [*clean, *first, *second, *other]

- group: config.gatekeeper.sh
  kinds: [Config]
  readyIfExists: true
  states: [*clean, *first, *second, *other]

- group: externaldata.gatekeeper.sh
  kinds: [Provider]
  readyIfExists: true
  states: [*clean, *first, *second, *other]

- group: syncset.gatekeeper.sh
  kinds: [SyncSet]
  readyIfExists: true

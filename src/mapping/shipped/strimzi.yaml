# strimzi/strimzi-kafka-operator 8541da1e33: StatusUtils (operator-common), KafkaRebalanceState (api) and
# StrimziPodSetController (cluster-operator). One True condition names the state, and each warning adds a condition
# of type Warning, so that type repeats.
- group: kafka.strimzi.io
  kinds: [KafkaBridge, KafkaConnect, KafkaConnector, KafkaMirrorMaker2, KafkaNodePool, KafkaTopic, KafkaUser]
  resources: [kafkabridges, kafkaconnects, kafkaconnectors, kafkamirrormaker2s, kafkanodepools, kafkatopics, kafkausers]
  conditionHistory: true
  exclusiveConditions: &exclusive
    - [Ready, NotReady]
  states: &states
    - &paused {when: "status.conditions[type=ReconciliationPaused].status == True", state: Suspended}
    - {when: "status.conditions[type=Unmanaged].status == True", state: Suspended}
    - {when: "status.conditions[type=NotReady].reason == Creating", state: Progressing}
    - &failing {when: "status.conditions[type=NotReady].status == True", state: NotReady}
    - {when: "status.conditions[type=Ready].status == False", state: NotReady}
    - field: status.connectorStatus.connector.state
      words: {Suspended: [PAUSED, STOPPED], NotReady: [FAILED]}
    - {when: "status.conditions[type=Ready].status == True", state: Ready}
    # A node pool reports nothing but warnings, which are no verdict.
    - {when: "status.conditions[type=Warning].status == True", state: Unknown}

# KafkaPool, generatePodSets (KafkaCluster) and podsReady (KafkaReconciler). The brokers' pod sets are owned by the node
# pools, and tied to the cluster only by labels. Each pass waits for all their pods before it says Ready, and can fail
# for other reasons while they are ready.
- group: kafka.strimzi.io
  kinds: [Kafka]
  resources: [kafkas]
  conditionHistory: true
  exclusiveConditions: *exclusive
  states: *states
  links:
    - relation: manages
      kinds: [StrimziPodSet.core.strimzi.io]
      labels: &brokers {strimzi.io/kind: Kafka, strimzi.io/cluster: $name}
      when: status.conditions[type=Ready].status == True
      optional: true
      promises: ready
    - {relation: manages, kinds: [StrimziPodSet.core.strimzi.io], labels: *brokers, optional: true}

# Ready means that the rebalance is over, and ProposalReady that it waits for approval. An annotation restarts it
# from any state.
- group: kafka.strimzi.io
  kinds: [KafkaRebalance]
  resources: [kafkarebalances]
  conditionHistory: true
  states:
    - *paused
    - *failing
    - {when: "status.conditions[type=Ready].status == True", state: Succeeded}
    - {when: "status.conditions[type=ProposalReady].status == True", state: Suspended}
    - {when: "status.conditions[type=Stopped].status == True", state: Suspended}
    - {when: "status.conditions[type=PendingProposal].status == True", state: Progressing}
    - {when: "status.conditions[type=Rebalancing].status == True", state: Progressing}

# `pods` counts the wanted pods and those still to be deleted. The Error condition has its status in lower case.
- group: core.strimzi.io
  kinds: [StrimziPodSet]
  resources: [strimzipodsets]
  conditionStatuses: ["true"]
  inequalities:
    - status.readyPods <= status.pods
    - status.currentPods <= status.pods
  states:
    - when: {exists: "status.conditions[type=Error].status"}
      state: NotReady
      message: status.conditions[type=Error].message
    - {when: status.currentPods < status.pods, state: Progressing}
    - {when: status.readyPods < status.pods, state: NotReady}
    - {when: status.observedGeneration > 0, state: Ready}

# Azure/azure-service-operator 132e563: ConditionSeverity and ReadyConditionBuilder (v2/pkg/genruntime/conditions).
# Ready has a severity while it is False. After an Error the operator stops until the user acts, and after a Warning it
# retries. Other projects under azure.com that set no severity are left to the conventions.
- group: "*.azure.com"
  kinds: ["*"]
  states:
    - {when: "status.conditions[type=Ready].reason == WaitingForOwner", state: Progressing}
    - field: status.conditions[type=Ready].severity
      words: {Failed: [Error], NotReady: [Warning], Progressing: [Info]}
      final: [Error]

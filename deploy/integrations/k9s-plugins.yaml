# Plugins for k9s, which need statuslint and less on PATH. Names reach the shell as arguments, never as code.
plugins:
  statuslint-why:
    shortCut: Shift-Y
    description: True state
    scopes: [all]
    command: env
    args:
      - KUBECONFIG=$KUBECONFIG
      - sh
      - -c
      - &paged 'statuslint "$@" 2>&1 | less -+F'
      - sh
      - get
      - --context=$CONTEXT
      - --namespace=$NAMESPACE
      - $RESOURCE_NAME.$RESOURCE_GROUP/$NAME
  statuslint-problems:
    shortCut: Shift-B
    description: What is broken
    scopes: [all]
    command: env
    args:
      - KUBECONFIG=$KUBECONFIG
      - sh
      - -c
      - *paged
      - sh
      - get
      - --problems
      - --context=$CONTEXT
      - --namespace=$NAMESPACE

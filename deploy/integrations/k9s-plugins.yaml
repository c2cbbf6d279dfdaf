# Plugins for k9s, which need statuslint and less on PATH. Names reach the shell as arguments, never as code.
plugins:
  statuslint-state:
    shortCut: Shift-Y
    description: True state
    scopes: [all]
    command: env
    args:
      - KUBECONFIG=$KUBECONFIG
      - sh
      - -c
      - |
        case "$1" in
          "" | -) shift ;;
          *) scope="--namespace=$1"; shift; set -- "$scope" "$@" ;;
        esac
        statuslint get "$@" 2>&1 | less -+F
      - sh
      - $NAMESPACE
      - --context=$CONTEXT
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
      - |
        case "$1" in
          "" | -) scope=--all-namespaces ;;
          *) scope="--namespace=$1" ;;
        esac
        statuslint get --problems "$scope" --context="$2" 2>&1 | less -+F
      - sh
      - $NAMESPACE
      - $CONTEXT

#!/usr/bin/env bash
# The step of action.yaml: runs `statuslint wait`, copies its result to the job's summary, and exits as it did.
set -uo pipefail

finish() { # exit code
  echo "exit-code=$1" >>"$GITHUB_OUTPUT"
  exit "$1"
}

if ! command -v statuslint >/dev/null; then
  echo "::error::statuslint is not on PATH. Install it in an earlier step."
  finish 2
fi

arguments=(wait --output markdown)
[[ -z ${WAIT_HELM:-} ]] || arguments+=("--helm=$WAIT_HELM")
[[ -z ${WAIT_SELECTOR:-} ]] || arguments+=("--selector=$WAIT_SELECTOR")
[[ -z ${WAIT_NAMESPACE:-} ]] || arguments+=("--namespace=$WAIT_NAMESPACE")
[[ -z ${WAIT_TIMEOUT:-} ]] || arguments+=("--timeout=$WAIT_TIMEOUT")
while IFS= read -r path; do
  [[ -z $path ]] || arguments+=("--filename=$path")
done <<<"${WAIT_FILENAME:-}"
set -o noglob
for word in ${WAIT_FLAGS:-} ${WAIT_OBJECTS:+-- $WAIT_OBJECTS}; do
  arguments+=("$word")
done

# The runner obeys commands that it finds in a step's output, and this output quotes the statuses of objects.
resume=$(od -An -tx1 -N16 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$resume"
{
  statuslint "${arguments[@]}" | tee -a "$GITHUB_STEP_SUMMARY"
  code=${PIPESTATUS[0]}
} 2>&1
echo "::$resume::"
finish "$code"

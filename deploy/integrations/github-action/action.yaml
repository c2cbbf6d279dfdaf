name: statuslint wait
description: >-
  Waits until Kubernetes objects are truly ready or done, and writes the result to the job's summary.
  Needs statuslint on PATH and a kubeconfig.

inputs:
  objects:
    description: Objects or types, separated by spaces, such as `deploy/web job/migrate`.
  filename:
    description: Manifests whose objects to wait for, one file or folder on each line.
  helm:
    description: A Helm release. Needs helm on PATH.
  selector:
    description: A label selector.
  namespace:
    description: The namespace, if not that of the kubeconfig's context.
  timeout:
    description: How long to wait for all objects together, if not 5m.
  flags:
    description: Further flags of `statuslint wait`, such as `--skip ingress`. They are split at spaces, and quotes mean nothing.

outputs:
  exit-code:
    description: 0 for ready, 1 for failed, 2 for bad usage or no access, and 3 for a timeout.
    value: ${{ steps.wait.outputs.exit-code }}

runs:
  using: composite
  steps:
    - id: wait
      shell: bash
      # Inputs travel in the environment, so that no shell reads them as code.
      env:
        WAIT_OBJECTS: ${{ inputs.objects }}
        WAIT_FILENAME: ${{ inputs.filename }}
        WAIT_HELM: ${{ inputs.helm }}
        WAIT_SELECTOR: ${{ inputs.selector }}
        WAIT_NAMESPACE: ${{ inputs.namespace }}
        WAIT_TIMEOUT: ${{ inputs.timeout }}
        WAIT_FLAGS: ${{ inputs.flags }}
      run: bash "$GITHUB_ACTION_PATH/wait.sh"

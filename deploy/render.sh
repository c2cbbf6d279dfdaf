#!/usr/bin/env bash
# Writes the chart's default manifests to DIR (default: deploy/base), so that kustomize and Helm install the same thing.
set -euo pipefail

here=$(dirname "$0")
out=${1:-$here/base}
for name in rbac admission-policy state config service deployment webhook; do
  {
    echo "# Generated from deploy/helm/statuslint by \`make manifests\`."
    helm template statuslint "$here/helm/statuslint" --namespace statuslint --kube-version 1.34 \
      --show-only "templates/$name.yaml" |
      sed -e '1d' -e '/^# Source: /d' -e '/^$/d'
  } >"$out/$name.yaml"
done

#!/usr/bin/env bash
# Registers a statuslint that runs outside the cluster, in kubectl's current context.
set -euo pipefail

ca=${1:-certs/ca.crt}
url=${2:-https://127.0.0.1:8443/validate}
if (($# > 2)) || [[ $ca == -* || ! $url =~ ^https://[^\"\\[:space:]]+/validate$ ]]; then
  echo "usage: $0 [CA_FILE (certs/ca.crt)] [https://HOST:PORT/validate (127.0.0.1:8443)]" >&2
  exit 2
fi
if ! grep -qs 'BEGIN CERTIFICATE' "$ca"; then
  echo "$0: $ca is not a PEM certificate; make one with \`statuslint certs\`" >&2
  exit 2
fi

client="{\"url\": \"$url\", \"caBundle\": \"$(base64 <"$ca" | tr -d '\n')\"}"
kubectl patch --local --filename "$(dirname "$0")/base/webhook.yaml" --output yaml --type json \
  --patch "[{\"op\": \"replace\", \"path\": \"/webhooks/0/clientConfig\", \"value\": $client}]" |
  kubectl apply --filename -

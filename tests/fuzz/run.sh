#!/usr/bin/env bash
# Fuzzes decoders (default: all) for FUZZ_SECONDS each, starting from the recorded data. Needs cargo-fuzz, jq and xz.
set -euo pipefail
cd "$(dirname "$0")"

seed() { # decoder, folder
  case $1 in
    review)
      for trace in ../data/traces/*.reviews.jsonl.xz; do xz -dc "$trace" | awk 'NR % 25 == 0'; done |
        jq -c 'del(.request[]?.metadata?.managedFields?[]?.fieldsV1)' | split -l 1 - "$2/review-" ;;
    audit)
      xz -dc ../data/traces/*.audit.jsonl.xz | jq -c 'del(.requestObject, .responseObject.metadata.managedFields)' |
        awk 'NR % 40 < 3' | split -l 3 - "$2/events-" ;;
    config) cp ../../deploy/config.example.yaml ../fixtures/config-v1.yaml "$2" ;;
    file)
      for report in ../data/reports/*.json; do jq -c . "$report" >"$2/${report##*/}"; done
      jq '{type: "MODIFIED", object: .}, .status' ../data/reports/05-*.json | gzip >"$2/events.gz"
      sed -e 's/^[a-z-]*:$/-/' -e '1i kind: List\nitems:' ../fixtures/bases.yaml >"$2/list.yaml" ;;
  esac
}

for decoder in ${@:-review audit config file}; do
  mkdir -p "corpus/$decoder"
  seed "$decoder" "corpus/$decoder"
  DECODER=$decoder cargo fuzz run --fuzz-dir . --sanitizer none decoders "corpus/$decoder" -- \
    -max_total_time="${FUZZ_SECONDS:-600}" -max_len=16384 -timeout=20
done

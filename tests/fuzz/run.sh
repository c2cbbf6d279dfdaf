#!/usr/bin/env bash
# Fuzzes decoders (default: all) for FUZZ_SECONDS each, starting from the recorded data. Needs cargo-fuzz, jq and xz.
set -euo pipefail
cd "$(dirname "$0")"
# The build script looks for the shipped mappings below the package.
mkdir -p src
ln -sfn ../../../src/mapping src/mapping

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
      sed -e 's/^[a-z-]*:$/-/' -e '1i kind: List\nitems:' ../fixtures/bases.yaml >"$2/list.yaml"
      printf -- '---\n{\n  items: [{\n    kind: "Pod",\n  }, {\n    metadata: {name: "a"},\n  }],\n}\n' >"$2/list.kyaml"
      cp ../data/dumps/cluster-info-dump-short.txt ../data/dumps/redacted.yaml "$2" ;;
    export)
      cp ../data/dumps/audit-* "$2"
      sed 's/^/2025-06-10T10:05:00.120Z /' ../data/dumps/audit-plain.jsonl >"$2/s3.txt"
      jq -s '{results: map([{field: "@message", value: tojson}])}' ../data/dumps/audit-plain.jsonl >"$2/insights.json"
      jq '{AuditId: .auditID, Stage: .stage, Verb: .verb, User: (.user | tojson), ObjectRef: .objectRef,
        ResponseStatus: .responseStatus, ResponseObject: .responseObject, StageReceivedTime: .stageTimestamp}' \
        ../data/dumps/audit-plain.jsonl >"$2/rows.json" ;;
    archive)
      cp ../data/dumps/support-bundle.tar.gz "$2"
      gzip -dc ../data/dumps/support-bundle.tar.gz | xz -0 >"$2/support-bundle.tar.xz"
      for format in gnu pax; do
        tar -c --format "$format" -f "$2/$format.tar" -C ../data/dumps must-gather-pod/example-com-must-gather/namespaces/shop/pods
      done ;;
  esac
}

for decoder in ${@:-review audit config file export archive}; do
  mkdir -p "corpus/$decoder"
  seed "$decoder" "corpus/$decoder"
  DECODER=$decoder cargo fuzz run --fuzz-dir . --sanitizer none decoders "corpus/$decoder" -- \
    -max_total_time="${FUZZ_SECONDS:-600}" -max_len=16384 -timeout=20
done

#!/usr/bin/env bash
# Writes krew.yaml and SHA256SUMS for what package.sh has put into DIR, on one machine or several. URL is the folder
# that the files will be downloaded from. Without it, the manifest serves only `kubectl krew install --archive`.
set -euo pipefail

dir=${1:?usage: index.sh DIR [URL]} url=${2:-}

refuse() {
  echo "index.sh: $1" >&2
  exit 2
}

sha256() { # files...
  if command -v sha256sum >/dev/null; then
    sha256sum "$@"
  else
    shasum -a 256 "$@"
  fi
}

[[ -z $url || $url =~ ^https?://[^\"\\[:space:]]+$ ]] || refuse "'$url' is not an http or https URL"
[[ -d $dir ]] || refuse "$dir is not a folder"
cd "$dir"
shopt -s nullglob

archive_name='^statuslint-(.+)-(linux|darwin)-(amd64|arm64)\.tar\.gz$'
version='' platforms=''
for archive in statuslint-*.tar.gz; do
  [[ $archive =~ $archive_name ]] || refuse "$archive is not named for a version and a platform"
  [[ -z $version || $version == "${BASH_REMATCH[1]}" ]] || refuse "$dir holds both $version and ${BASH_REMATCH[1]}"
  version=${BASH_REMATCH[1]} os=${BASH_REMATCH[2]} architecture=${BASH_REMATCH[3]}
  digest=$(sha256 "$archive" | cut -d' ' -f1)
  platforms+="
    - selector:
        matchLabels: {os: $os, arch: $architecture}
      uri: \"${url:+${url%/}/}$archive\"
      sha256: \"$digest\"
      files:
        - {from: ${archive%.tar.gz}/statuslint, to: .}
        - {from: ${archive%.tar.gz}/LICENSE, to: .}
      bin: statuslint"
done
[[ -n $version ]] || refuse "$dir holds no archive"

cat >krew.yaml <<END
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: statuslint
spec:
  version: v$version
  shortDescription: Find statuses that contradict themselves
  description: |
    Shows the true state of workloads and custom resources, lists what is
    broken by root cause, and waits until a deploy is ready or has failed.
  platforms:$platforms
END
sha256 krew.yaml statuslint-* >SHA256SUMS
echo "wrote krew.yaml and SHA256SUMS to $dir"
[[ -n $url ]] || echo "index.sh: no URL was given, so krew.yaml names the archives without one" >&2

#!/usr/bin/env bash
# Packs a static binary as an image archive, in the format of `docker save`. Needs only GNU tar and coreutils.
set -euo pipefail

usage='usage: image.sh BINARY NAME:TAG ARCHIVE'
binary=${1:?$usage} image=${2:?$usage} archive=${3:?$usage}
if [[ ! $image =~ ^[a-z0-9][a-z0-9._:/-]*:[A-Za-z0-9_][A-Za-z0-9._-]*$ ]]; then
  echo "image.sh: '$image' is not an image name with a tag, like registry.example.com/statuslint:0.1.0" >&2
  exit 2
fi
# The machine field of the ELF header.
case $(od -An -tx1 -j18 -N2 "$binary" | tr -d ' ') in
  3e00) architecture=amd64 ;;
  b700) architecture=arm64 ;;
  *) echo "image.sh: $binary is not a Linux program for amd64 or arm64; use the Dockerfile" >&2; exit 2 ;;
esac

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
pack() { tar --owner=0 --group=0 --numeric-owner --mtime=@0 --mode=0755 -C "$work" -cf "$@"; }
digest() { sha256sum "$1" | cut -d' ' -f1; }

cp "$binary" "$work/statuslint"
pack "$work/layer.tar" statuslint
cat >"$work/config" <<END
{"architecture": "$architecture", "os": "linux",
 "config": {"User": "65532:65532", "Entrypoint": ["/statuslint"], "Cmd": ["serve"]},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(digest "$work/layer.tar")"]}}
END
config=$(digest "$work/config").json
mv "$work/config" "$work/$config"
echo "[{\"Config\": \"$config\", \"RepoTags\": [\"$image\"], \"Layers\": [\"layer.tar\"]}]" >"$work/manifest.json"
pack "$archive" manifest.json "$config" layer.tar
echo "wrote $image to $archive"

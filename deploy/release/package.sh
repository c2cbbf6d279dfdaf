#!/usr/bin/env bash
# Packs a binary that was built for this machine into DIR: its archive, the chart, and on Linux the image, for which
# the binary must be static. Needs helm. Keeps to what macOS has: bash 3.2 and BSD tar.
set -euo pipefail

usage='usage: package.sh BINARY IMAGE_NAME:TAG DIR'
binary=${1:?$usage} image=${2:?$usage} out=${3:?$usage}
here=$(cd "$(dirname "$0")" && pwd)

refuse() {
  echo "package.sh: $1" >&2
  exit 2
}

case $(uname -s) in
  Linux) os=linux ;;
  Darwin) os=darwin ;;
  *) refuse "releases are for Linux and macOS, not $(uname -s)" ;;
esac
case $(uname -m) in
  x86_64) architecture=amd64 ;;
  aarch64 | arm64) architecture=arm64 ;;
  *) refuse "releases are for amd64 and arm64, not $(uname -m)" ;;
esac
command -v helm >/dev/null || refuse "helm is not on PATH"
[[ -f $binary && -x $binary ]] || refuse "$binary is not a program"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
umask 022
install -m 755 "$binary" "$work/statuslint"
version=$("$work/statuslint" --version) || refuse "$binary does not run on this machine"
[[ $version == 'statuslint '* ]] || refuse "$binary is not statuslint"
version=${version#statuslint }
name=statuslint-$version-$os-$architecture

# The archive holds no link named kubectl-statuslint, since krew refuses an archive with links.
folder=$work/$name
mkdir -p "$folder/completions" "$out"
mv "$work/statuslint" "$folder"
install -m 644 "$here/../../LICENSE" "$folder"
install -m 755 "$here/kubectl_complete-statuslint" "$folder/completions"
"$folder/statuslint" completions bash >"$folder/completions/statuslint.bash"
"$folder/statuslint" completions zsh >"$folder/completions/_statuslint"
"$folder/statuslint" completions fish >"$folder/completions/statuslint.fish"
if [[ $(tar --version) == *GNU* ]]; then
  owned_by_root=(--owner 0 --group 0)
else
  owned_by_root=(--uid 0 --gid 0)
fi
# COPYFILE_DISABLE keeps the tar of macOS from adding a ._ file for each file with extended attributes.
COPYFILE_DISABLE=1 tar --format ustar "${owned_by_root[@]}" --numeric-owner -C "$work" -czf "$out/$name.tar.gz" "$name"
echo "wrote $out/$name.tar.gz"

helm package "$here/../helm/statuslint" --version "$version" --app-version "$version" --destination "$out"

if [[ $os == linux ]]; then
  "$here/../image.sh" "$binary" "$image" "$out/$name-image.tar"
fi

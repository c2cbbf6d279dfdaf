#!/usr/bin/env bash
# Links the programs that the end-to-end tests run into DIR/bin. Each comes from KUBEBUILDER_ASSETS, else from PATH,
# else from conda-forge, which is installed into DIR in version E2E_KUBE_VERSION.
set -euo pipefail

dir=${1:?usage: tools.sh DIR}
version=${E2E_KUBE_VERSION:-1.34.3}
mkdir -p "$dir/bin"
dir=$(cd "$dir" && pwd)
prefix=$dir/conda-$version

install() {
  local installer
  if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "e2e: $1 is in neither KUBEBUILDER_ASSETS nor PATH, and there is no micromamba, mamba or conda to install it" >&2
    exit 1
  fi
  echo "e2e: installing Kubernetes $version and etcd from conda-forge into $prefix" >&2
  rm -rf "$prefix"
  "$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    "kubernetes-server=$version" "kubernetes-client=$version" etcd >&2
}

for tool in etcd kube-apiserver kube-controller-manager kubectl; do
  if [[ -n ${KUBEBUILDER_ASSETS:-} && -x $KUBEBUILDER_ASSETS/$tool ]]; then
    source=$(cd "$KUBEBUILDER_ASSETS" && pwd)/$tool
  elif ! source=$(command -v "$tool"); then
    source=$prefix/bin/$tool
    [[ -x $source ]] || install "$tool"
  fi
  [[ -x $source ]] || { echo "e2e: the installation holds no $tool" >&2; exit 1; }
  ln -sf "$source" "$dir/bin/$tool"
  echo "e2e: $tool is $source" >&2
done

#!/usr/bin/env bash
# Links the programs that the end-to-end tests run into DIR/bin, with any further TOOLs. Each comes from
# KUBEBUILDER_ASSETS, else from PATH, else from conda-forge, which is installed into DIR (Kubernetes in version
# E2E_KUBE_VERSION). promtool, which conda-forge lacks, is unpacked from Debian's package.
set -euo pipefail

dir=${1:?usage: tools.sh DIR [TOOL...]}
shift
version=${E2E_KUBE_VERSION:-1.34.3}
mkdir -p "$dir/bin"
dir=$(cd "$dir" && pwd)

install() { # tool, prefix, packages...
  local tool=$1 prefix=$2 installer
  shift 2
  if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "e2e: $tool is in neither KUBEBUILDER_ASSETS nor PATH, and there is no micromamba, mamba or conda to install it" >&2
    exit 1
  fi
  echo "e2e: installing $* from conda-forge into $prefix" >&2
  rm -rf "$prefix"
  "$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
}

unpack_promtool() { # prefix
  echo "e2e: unpacking promtool from the package prometheus into $1" >&2
  rm -rf "$1"
  mkdir -p "$1"
  (cd "$1" && { apt-get download -qq prometheus || { apt-get update -qq && apt-get download -qq prometheus; }; }) >&2
  dpkg-deb --extract "$1"/prometheus_*.deb "$1"
  mv "$1/usr/bin" "$1/bin"
}

for tool in etcd kube-apiserver kube-controller-manager kubectl helm promtool "$@"; do
  case $tool in
    etcd | kube*) prefix=$dir/conda-$version packages=("kubernetes-server=$version" "kubernetes-client=$version" etcd) ;;
    helm) prefix=$dir/helm packages=(kubernetes-helm) ;;
    *) prefix=$dir/$tool packages=("$tool") ;;
  esac
  if [[ -n ${KUBEBUILDER_ASSETS:-} && -x $KUBEBUILDER_ASSETS/$tool ]]; then
    source=$(cd "$KUBEBUILDER_ASSETS" && pwd)/$tool
  elif ! source=$(command -v "$tool"); then
    source=$prefix/bin/$tool
    if [[ ! -x $source && $tool == promtool ]]; then
      unpack_promtool "$prefix"
    elif [[ ! -x $source ]]; then
      install "$tool" "$prefix" "${packages[@]}"
    fi
  fi
  [[ -x $source ]] || { echo "e2e: the installation holds no $tool" >&2; exit 1; }
  ln -sf "$source" "$dir/bin/$tool"
  echo "e2e: $tool is $source" >&2
done

#!/usr/bin/env bash
# Links the programs that the end-to-end tests run into DIR/bin, with any further TOOLs. Each comes from
# KUBEBUILDER_ASSETS, else from PATH, else from conda-forge, which is installed into DIR (Kubernetes in version
# E2E_KUBE_VERSION). promtool, which conda-forge lacks, is unpacked from Debian's package.
# With --only, links just the TOOLs.
set -euo pipefail

tools=(etcd kube-apiserver kube-controller-manager kubectl helm helm3 promtool)
if [[ ${1:-} == --only ]]; then
  tools=()
  shift
fi
dir=${1:?usage: tools.sh [--only] DIR [TOOL...]}
shift
version=${E2E_KUBE_VERSION:-1.34.3}
mkdir -p "$dir/bin"
dir=$(cd "$dir" && pwd)

install() { # tool, prefix, packages...
  local tool=$1 prefix=$2 installer
  shift 2
  if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "tools.sh: $tool is in neither KUBEBUILDER_ASSETS nor PATH, and there is no micromamba, mamba or conda to install it" >&2
    exit 1
  fi
  echo "tools.sh: installing $* from conda-forge into $prefix" >&2
  rm -rf "$prefix"
  "$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
}

unpack_promtool() { # prefix
  echo "tools.sh: unpacking promtool from the package prometheus into $1" >&2
  rm -rf "$1"
  mkdir -p "$1"
  (cd "$1" && { apt-get download -qq prometheus || { apt-get update -qq && apt-get download -qq prometheus; }; }) >&2
  dpkg-deb --extract "$1"/prometheus_*.deb "$1"
  mv "$1/usr/bin" "$1/bin"
}

# To the bash 3.2 of macOS, an empty array is unset.
for tool in ${tools[@]+"${tools[@]}"} "$@"; do
  program=$tool
  case $tool in
    etcd | kube*) prefix=$dir/conda-$version packages=("kubernetes-server=$version" "kubernetes-client=$version" etcd) ;;
    helm) prefix=$dir/helm packages=(kubernetes-helm) ;;
    # Helm changed its schema validator in 3.18, so an older one is tested too.
    helm3) prefix=$dir/helm3 packages=(kubernetes-helm=3.17) program=helm ;;
    *) prefix=$dir/$tool packages=("$tool") ;;
  esac
  if [[ -n ${KUBEBUILDER_ASSETS:-} && -x $KUBEBUILDER_ASSETS/$tool ]]; then
    source=$(cd "$KUBEBUILDER_ASSETS" && pwd)/$tool
  elif ! source=$(command -v "$tool"); then
    source=$prefix/bin/$program
    if [[ ! -x $source && $tool == promtool ]]; then
      unpack_promtool "$prefix"
    elif [[ ! -x $source ]]; then
      install "$tool" "$prefix" "${packages[@]}"
    fi
  fi
  [[ -x $source ]] || { echo "tools.sh: the installation holds no $tool" >&2; exit 1; }
  ln -sf "$source" "$dir/bin/$tool"
  echo "tools.sh: $tool is $source" >&2
done

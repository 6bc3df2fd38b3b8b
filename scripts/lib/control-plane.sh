# shellcheck shell=bash disable=SC2154  # $cache is set by setup.sh
# Gets the control plane's programs: from PATH, else conda-forge, else their makers' releases.

kubernetes_version=1.34.3
etcd_version=3.5.24
grpcurl_version=1.9.3
helm_version=4.2.0
control_plane=(etcd etcdctl kube-apiserver kube-controller-manager kubectl grpcurl)

missing_from_control_plane() {
  local program
  for program in "${control_plane[@]}"; do
    have "$program" || echo "$program"
  done
}

install_control_plane() {
  if [[ -z $(missing_from_control_plane) ]] || ! may_install; then return; fi
  mkdir -p "$cache/bin"
  from_conda_forge || from_releases
}

# conda_install FOLDER "PROGRAM..." PACKAGE...: into $cache/FOLDER, with links in $cache/bin to
# those of the programs that it has. Fails if no tool can.
conda_install() {
  local tool program
  for tool in micromamba mamba conda; do
    have "$tool" || continue
    say "Installing ${*:3} from conda-forge into $cache"
    rm -rf "${cache:?}/$1"
    "$tool" create --yes --quiet --prefix "$cache/$1" --override-channels -c conda-forge \
      "${@:3}" >&2 || continue
    mkdir -p "$cache/bin"
    for program in $2; do
      [[ ! -x $cache/$1/bin/$program ]] || ln -sf "$cache/$1/bin/$program" "$cache/bin/"
    done
    return 0
  done
  return 1
}

from_conda_forge() {
  conda_install conda "${control_plane[*]} etcdutl" "kubernetes-server=$kubernetes_version" \
    "kubernetes-client=$kubernetes_version" etcd grpcurl
}

install_helm() {
  local platform url
  if have helm || ! may_install; then return; fi
  mkdir -p "$cache/bin"
  conda_install conda-helm helm "kubernetes-helm=$helm_version" && return
  platform=linux-$(dpkg --print-architecture)
  url=https://get.helm.sh/helm-v$helm_version-$platform.tar.gz
  download "$url" "$url.sha256sum"
  tar -xzf "$cache/downloads/${url##*/}" -C "$cache/bin" --strip-components=1 "$platform/helm"
}

# download URL CHECKSUMS_URL: into $cache/downloads, checked against the published SHA-256.
download() {
  local name=${1##*/} get=(curl --fail --silent --show-error --location --retry 3) sum
  say "Downloading $1"
  "${get[@]}" --create-dirs --output "$cache/downloads/$name" "$1" ||
    die "could not download $1; install micromamba, or put that program on PATH"
  # Kubernetes publishes a bare sum for each file, and the others one list of sums and names.
  sum=$("${get[@]}" "$2" | awk -v name="$name" 'NF == 1 || $2 == name { print $1 }')
  sha256sum --check --status <<<"$sum  $cache/downloads/$name" ||
    die "$name does not match its checksum in $2; try again"
}

from_releases() {
  local arch program base name
  arch=$(dpkg --print-architecture)
  for program in $(missing_from_control_plane); do
    case $program in
      kube*)
        base=https://dl.k8s.io/release/v$kubernetes_version/bin/linux/$arch
        download "$base/$program" "$base/$program.sha256"
        install "$cache/downloads/$program" "$cache/bin/"
        ;;
      etcd*)
        have "$program" && continue
        base=https://github.com/etcd-io/etcd/releases/download/v$etcd_version
        name=etcd-v$etcd_version-linux-$arch
        download "$base/$name.tar.gz" "$base/SHA256SUMS"
        tar -xzf "$cache/downloads/$name.tar.gz" -C "$cache/bin" --strip-components=1 \
          "$name"/etcd{,ctl,utl}
        ;;
      grpcurl)
        base=https://github.com/fullstorydev/grpcurl/releases/download/v$grpcurl_version
        name=grpcurl_${grpcurl_version}_linux_${arch/amd64/x86_64}.tar.gz
        download "$base/$name" "$base/grpcurl_${grpcurl_version}_checksums.txt"
        tar -xzf "$cache/downloads/$name" -C "$cache/bin" grpcurl
        ;;
    esac
  done
  rm -rf "$cache/downloads"
}

# shellcheck shell=bash disable=SC2154  # kubelab sets the variables
# Images reach the nodes as archives, since the lab has no registry.

cmd_load() { # FILE.tar
  [[ -f ${1:-} ]] || die "there is no image archive '${1:-}'"
  local n job imports=()
  for n in $(machines); do
    cmd_node "$n" ctr -n k8s.io images import - <"$1" >/dev/null &
    imports+=($!)
  done
  # For hosts that boot later.
  cp "$1" "$lab/archives/$(date +%s%N).tar"
  rm -rf "$lab/host-images"
  for job in "${imports[@]}"; do wait "$job"; done
}

cmd_image() { # NAME:TAG DIR [ENTRYPOINT_JSON]
  [[ -d ${2:-} ]] || die "image takes NAME:TAG and a directory"
  local work
  work=$(mktemp -d -p "$lab")
  tar -C "$2" -cf "$work/layer.tar" .
  jq -n --arg id "sha256:$(sha256sum <"$work/layer.tar" | cut -d' ' -f1)" --argjson entry "${3:-null}" \
    --arg arch "$(dpkg --print-architecture)" \
    '{architecture: $arch, os: "linux", rootfs: {type: "layers", diff_ids: [$id]},
      config: {Env: ["PATH=/usr/local/bin:/usr/bin:/bin"], Entrypoint: $entry}}' >"$work/config.json"
  jq -n --arg tag "$1" '[{Config: "config.json", RepoTags: [$tag], Layers: ["layer.tar"]}]' >"$work/manifest.json"
  tar -C "$work" -cf "$work/image.tar" manifest.json config.json layer.tar
  cmd_load "$work/image.tar"
  rm -rf "$work"
}

# Laid out as the official image is: no shell.
load_etcd_image() { # DIR
  local tree=$lab/image-tree program version
  for program in "$1"/{etcd,etcdctl,etcdutl}; do
    [[ -x $program ]] || continue
    install -D -t "$tree/usr/local/bin" "$program"
    # A static build needs no libraries.
    { ldd "$program" 2>/dev/null | grep -o '/[^ ]*' || true; } | xargs -r cp -L --parents -t "$tree"
  done
  version=$("$1/etcd" --version | awk 'NR == 1 {print $3}')
  cmd_image "kubelab.local/etcd:v$version" "$tree"
  rm -rf "$tree"
  echo "image kubelab.local/etcd:v$version"
}

load_base_images() {
  local tree=$lab/image-tree build
  install -D "$tools/runtime/bin/busybox" "$tree/bin/busybox"
  cmd_image kubelab.local/pause:1 "$tree" '["/bin/busybox", "sleep", "2147483647"]'
  rm -rf "$tree"
  for build in "$tools"/etcd/* ${KUBELAB_ETCD_BUILDS:+"$KUBELAB_ETCD_BUILDS"/*}; do
    [[ ! -x $build/etcd ]] || load_etcd_image "$build"
  done
}

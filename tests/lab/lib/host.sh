# shellcheck shell=bash disable=SC2154  # kubelab sets the variables
# A host is what a provider makes of a Machine: containerd, an idle kubelet, and cloud-init with a local seed.
# It has a node's namespaces and its own /etc, and no systemd: host-image/systemctl runs the units that it is given.

first_host=100
last_host=240

# Importing the images for each host would take longer than all the rest of its boot.
import_host_images() {
  local root=$lab/host-images.new archive
  rm -rf "$root"
  printf 'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]\n' >"$root.toml"
  spawn importer containerd --config "$root.toml" --root "$root" --state "$root.state" --address "$root.sock"
  wait_for 60 "the importer" ctr --address "$root.sock" version
  for archive in "$lab"/archives/*; do ctr --address "$root.sock" -n k8s.io images import "$archive" >/dev/null; done
  halt importer
  mv "$root" "$lab/host-images"
}

# Layers never change, so hosts share their files. Each has its own databases.
copy_host_images() { # DIR
  cp -al "$lab/host-images" "$1"
  (cd "$lab/host-images" && find . -maxdepth 2 -name '*.db' -exec cp --remove-destination {} "$1/{}" \;)
}

make_host_disk() { # N NAME USER_DATA [KUBELET_FLAG]
  local dir=$lab/node$1 seed=$lab/node$1/var/lib/cloud/seed/nocloud
  configure_node "$1"
  cp -a /etc "$dir"
  rm -rf "$dir"/etc/{cloud,systemd/system}
  mkdir -p "$seed" "$dir"/{home,opt/bin,etc/cloud,etc/systemd/system}
  cp "$here/host-image/cloud.cfg" "$dir/etc/cloud"
  cp "$3" "$seed/user-data"
  printf 'instance-id: host-%s\nlocal-hostname: %s\n' "$1" "$2" >"$seed/meta-data"
  ln -s "$tools/programs/bin/kubelet" "$dir/opt/bin"
  echo "KUBELET_EXTRA_ARGS=--cgroup-driver=cgroupfs --cgroup-root=/kubelab-$1 --housekeeping-interval=5m" \
    "--feature-gates=KubeletInUserNamespace=true --image-gc-high-threshold=100 --resolv-conf=" \
    "--volume-plugin-dir=$dir/flex ${4:-}" >"$dir/etc/default/kubelet"
  printf '[Service]\nExecStart=%s --config %s\n' "$(command -v containerd)" "$dir/containerd.toml" \
    >"$dir/etc/systemd/system/containerd.service"
  echo "$2" >"$dir/name"
}

# A number serves once before any is used again, as a cloud's addresses do.
take_host_number() {
  local last try n
  last=$(cat "$lab/last-host" 2>/dev/null || echo "$last_host")
  for ((try = 1; try <= last_host - first_host + 1; try++)); do
    n=$((first_host + (last - first_host + try) % (last_host - first_host + 1)))
    mkdir "$lab/node$n" 2>/dev/null || continue
    echo "$n" | tee "$lab/last-host"
    return
  done
  die "there is no address left for a host"
}

cmd_boot() { # NAME USER_DATA [KUBELET_FLAG]
  [[ ${1:-} && -f ${2:-} ]] || die "boot takes a host name and a file of cloud-config"
  local n
  n=$(flock --close "$lab/hosts.lock" "$self" reserve-host)
  make_host_disk "$n" "$@"
  cmd_start "$n"
  echo "$n"
}

reserve_host() {
  local n
  [[ -d $lab/host-images ]] || import_host_images
  n=$(take_host_number)
  copy_host_images "$lab/node$n/containerd"
  echo "$n"
}

cmd_destroy() { # N
  [[ -e $lab/node${1:-}/name ]] || die "there is no host '${1:-}'"
  cmd_stop "$1"
  wait_for 30 "host $1's cgroups to empty" remove_cgroups "$1"
  if mountpoint -q "$lab/node$1/var/lib"; then umount --lazy "$lab/node$1/var/lib"; fi
  rm -rf --one-file-system "$lab/node$1"
}

run_host() { # N
  local dir=$lab/node$1 folder stage
  ((BASHPID == 1)) || die "run-host is for the lab's own use; try 'kubelab start $1'"
  hostname "$(<"$dir/name")"
  plug_node "$1"
  mount_node_disk "$1"
  mkdir "/run/host-image"
  cp "$here/host-image/systemctl" /run/host-image
  for folder in etc home opt; do mount --bind "$dir/$folder" "/$folder"; done
  mount -t tmpfs tmpfs /tmp
  # Whatever the user data writes elsewhere would land on this machine.
  mount -o remount,bind,ro /
  shield_sysctls
  make_node_cgroups "$1"
  export PATH=/run/host-image:$PATH
  cd /
  systemctl start containerd.service
  systemctl default
  for stage in "init --local" init "modules --mode config" "modules --mode final"; do
    # shellcheck disable=SC2086  # a stage is several words
    PYTHONPATH=$tools/provisioning/usr/lib/python3/dist-packages \
      /usr/bin/python3 "$tools/provisioning/usr/bin/cloud-init" $stage || true
  done
  while true; do sleep 3600; done
}

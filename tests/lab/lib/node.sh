# shellcheck shell=bash disable=SC2154  # kubelab sets the variables
# A node: containerd, kubelet and kube-proxy in namespaces of their own, over a directory as disk.

nodes() { seq "$(<"$lab/nodes")"; }
# The nodes, and in a bare lab one more, whose kubelet knows no API server.
machines() { seq "$(<"$lab/machines")"; }

require_node() { [[ $1 =~ ^[1-9][0-9]*$ && -d $lab/node$1 ]] || die "there is no node '$1'; give its number"; }

configure_node() { # N
  local dir=$lab/node$1
  mkdir -p "$dir"/{cni,var/lib,var/log,etc/kubernetes/manifests}
  cat >"$dir/cni/10-lab.conflist" <<JSON
{"cniVersion": "0.4.0", "name": "lab", "plugins": [{"type": "bridge", "bridge": "cni0",
 "isDefaultGateway": true, "hairpinMode": true,
 "ipam": {"type": "host-local", "subnet": "$(pods_of "$1")", "dataDir": "/run/cni-ipam"}}]}
JSON
  cat >"$dir/containerd.toml" <<TOML
version = 2
root = "$dir/containerd"
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "kubelab.local/pause:1"
  restrict_oom_score_adj = true
  disable_apparmor = true
  stats_collect_period = 600
[plugins."io.containerd.grpc.v1.cri".cni]
  bin_dir = "$tools/runtime/usr/lib/cni"
  conf_dir = "$dir/cni"
[plugins."io.containerd.internal.v1.opt"]
  path = "$dir/opt"
TOML
  cat >"$dir/kubelet.yaml" <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupDriver: cgroupfs
cgroupRoot: /kubelab-$1
clusterDNS: ["$hub"]
clusterDomain: cluster.local
resolvConf: ""
staticPodPath: /etc/kubernetes/manifests
volumePluginDir: $dir/flex
maxPods: 110
nodeLeaseDurationSeconds: 16
nodeStatusUpdateFrequency: 4s
volumeStatsAggPeriod: 10m
failSwapOn: false
featureGates: {KubeletInUserNamespace: true, KubeletCrashLoopBackOffMax: true}
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: 0%, imagefs.available: 0%, nodefs.inodesFree: 0%}
YAML
  [[ -e $lab/for-storms ]] || return 0
  echo "crashLoopBackOff: {maxContainerRestartPeriod: 10s}" >>"$dir/kubelet.yaml"
  mount -t tmpfs -o size=50%,mode=755 tmpfs "$dir/var/lib"
}

# A kubelet rewrites these for the whole machine, making it reboot on a kernel oops. It gets copies.
shield_sysctls() {
  local name copy
  for name in kernel/{panic,panic_on_oops,keys/root_maxkeys,keys/root_maxbytes} vm/{overcommit_memory,panic_on_oom}; do
    copy=/run/sysctl-${name//\//-}
    cat "/proc/sys/$name" >"$copy"
    mount --bind "$copy" "/proc/sys/$name"
  done
}

# A node has its own /run, /var/lib, /var/log and /etc/kubernetes.
mount_node_disk() { # N
  local dir=$lab/node$1
  mount --make-rshared /
  mount -t sysfs sysfs /mnt
  mount --rbind /sys/fs/cgroup /mnt/fs/cgroup
  mount --rbind /mnt /sys
  mkdir -p /etc/kubernetes "$dir$lab"
  mount --bind "$dir/etc/kubernetes" /etc/kubernetes
  mount --bind "$dir/var/log" /var/log
  mount --bind "$lab" "$dir$lab"
  mount --rbind "$dir/var/lib" /var/lib
  mount -t tmpfs tmpfs /run
}

# kube-proxy gives up on an API server that is long in coming.
keep_running() { while true; do "$@" || sleep 1; done; }

run_node() { # N
  local dir=$lab/node$1
  ((BASHPID == 1)) || die "run-node is for the lab's own use; try 'kubelab start $1'"
  hostname "node$1"
  plug_node "$1"
  mount_node_disk "$1"
  shield_sysctls
  make_node_cgroups "$1"
  containerd --config "$dir/containerd.toml" >>"$lab/log/containerd$1" 2>&1 &
  wait_for 60 containerd ctr version
  # Gives up a dead connection to the API server in 8 s instead of 45, so that a node rejoins soon.
  export HTTP2_READ_IDLE_TIMEOUT_SECONDS=4 HTTP2_PING_TIMEOUT_SECONDS=4
  # Nothing reads the containers' statistics, and gathering them is most of an idle kubelet's work.
  local flags=(--config "$dir/kubelet.yaml" --node-ip "$(node_address "$1")" --housekeeping-interval 5m)
  if [[ -e $lab/kubeconfig/node$1 ]]; then
    flags+=(--kubeconfig "$lab/kubeconfig/node$1" --node-labels "topology.kubernetes.io/zone=zone$1")
    keep_running kube-proxy "${proxy_flags[@]}" --cluster-cidr "$pods" >>"$lab/log/proxy$1" 2>&1 &
  fi
  kubelet "${flags[@]}" >>"$lab/log/kubelet$1" 2>&1 &
  wait
}

cmd_node() { # N CMD...
  local n=${1:-} init
  require_node "$n"
  shift
  init=$(init_of "node$n") || die "node$n is off"
  nsenter --target "$init" --all "$@"
}

runtime_answers() { (cmd_node "$1" test -e /run/sysctl-kernel-panic && cmd_node "$1" ctr version); }

cmd_start() {
  require_node "${1:-}"
  stopped "node$1" || return 0
  unplug_node "$1"
  # A starting kubelet spends seconds on each cgroup of a container that is gone.
  wait_for 30 "node$1's cgroups to empty" remove_cgroups "$1"
  local kind=node
  [[ ! -e $lab/node$1/name ]] || kind=host
  spawn "node$1" --net "$self" "run-$kind" "$1"
  wait_for 60 "node$1's runtime" runtime_answers "$1"
}

# Unplugged first: a machine that loses power closes no connection.
cmd_stop() {
  require_node "${1:-}"
  unplug_node "$1"
  halt "node$1"
}

cmd_move() { # N HOST
  local other
  [[ ${2:-} =~ ^[2-9][0-9]$ ]] || die "move takes a node and a number from 20 to 99"
  cmd_stop "${1:-}"
  echo "$2" >"$lab/node$1/host"
  on_net ip route replace "$(pods_of "$1")" via "$(node_address "$1")"
  for other in $(machines); do
    stopped "node$other" || cmd_node "$other" ip route replace "$(pods_of "$1")" via "$(node_address "$1")"
  done
  cmd_start "$1"
}

cmd_disk() { require_node "${1:-}" && echo "$lab/node$1"; }

cmd_fill() { # N
  require_node "${1:-}"
  [[ -e $lab/for-storms ]] || die "fill needs a lab that was started with KUBELAB_FOR_STORMS=1"
  local disk=$lab/node$1/var/lib
  mount -o "remount,size=$(($(df --output=used "$disk" | tail -1) + 8192))k" "$disk"
  ! cat /dev/zero >"$disk/filler" 2>/dev/null
}

cmd_free() { # N
  require_node "${1:-}"
  mount -o remount,size=50% "$lab/node$1/var/lib"
  rm -f "$lab/node$1/var/lib/filler"
  # containerd can never remove a sandbox whose CNI result it could not write, and the Pod would never start.
  find "$lab/node$1/var/lib" -maxdepth 3 -path '*/cni/results/*' -empty -delete
}

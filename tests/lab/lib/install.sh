# shellcheck shell=bash disable=SC2154  # kubelab sets the variables
# Fetching the lab's programs from Debian, and those that it lacks from elsewhere.

# Raise it when the programs change.
tools_version=5

cmd_install() {
  [[ $(cat "$tools/done" 2>/dev/null) == "$tools_version" ]] || install_programs
  "$here/../../tools/build/install-etcd" "$tools/etcd"
  "$here/../../tools/build/install-neighbours" "$tools/neighbours"
}

install_programs() {
  local unpack=$here/../../tools/build/unpack-debs
  apt-get -qq update
  DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 install --no-install-recommends \
    ca-certificates curl iproute2 iptables nftables conntrack libseccomp2 openssl jq procps python3 passwd \
    python3-{configobj,jinja2,jsonpatch,jsonschema,netifaces,oauthlib,requests,serial,yaml} >/dev/null
  "$unpack" bookworm "$tools/runtime" containerd runc containernetworking-plugins busybox-static
  # Unpacked and not installed, since they would act on this machine at its next boot.
  "$unpack" bookworm "$tools/provisioning" cloud-init ignition
  /usr/bin/python3 -m compileall -q "$tools/provisioning/usr/lib/python3"
  "$unpack" bookworm "$tools/runtime" prometheus
  "$here/../../tools/build/install-programs" "$tools/programs" kubernetes helm coredns minio
  echo "$tools_version" >"$tools/done"
}

"""NetworkPolicies, enforced by kube-network-policies. `make neighbours` builds it."""

import subprocess
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
import yaml
from harness import ROOT, CommandFailed, eventually, kubectl
from harness.backups import keyspace, wait_backed_up, wait_epoch, wait_stored
from harness.checks import wait_replaced
from harness.on_nodes import in_node
from harness.operator import NAMESPACE

pytestmark = [pytest.mark.exclusive, pytest.mark.soak]

ACCOUNT = "/run/secrets/kubernetes.io/serviceaccount"
# The enforcer's own rules need the queue statement of nftables, which some kernels lack. This stands in for them.
QUEUE = ("FORWARD", "-m", "conntrack", "--ctstate", "NEW", "-j", "NFQUEUE", "--queue-num", "100")
DENY = {
    "apiVersion": "networking.k8s.io/v1",
    "kind": "NetworkPolicy",
    "metadata": {"name": "deny"},
    "spec": {"podSelector": {}, "policyTypes": ["Ingress", "Egress"]},
}


@pytest.fixture(autouse=True)
def enforcement(nodes, tmp_path):
    lab = yaml.safe_load(kubectl("config", "view", "--raw"))
    server = urlsplit(lab["clusters"][0]["cluster"]["server"])
    authority = kubectl("get", "configmap", "kube-root-ca.crt", "-o", r"jsonpath={.data.ca\.crt}")
    variables = [f"KUBERNETES_SERVICE_HOST={server.hostname}", f"KUBERNETES_SERVICE_PORT={server.port}"]
    # It ends when its input is closed.
    enforcer = ["sh", "-c", '"$0" --disable-nri & read -r _; kill $!', ROOT / "build/kube-network-policies/cmd"]
    with ExitStack() as undo:
        for node in nodes.names:
            for name, content in {"token": lab["users"][0]["user"]["token"], "ca.crt": authority}.items():
                in_node(node, "install", "-D", "/dev/stdin", f"{ACCOUNT}/{name}", stdin=content)
            log = undo.enter_context((tmp_path / f"{node}.log").open("w"))
            command = [ROOT / "tests/lab/kubelab", "node", node.removeprefix("node"), "env", *variables, *enforcer]
            undo.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log))
            eventually(lambda node=node: in_node(node, "cat", "/proc/net/netfilter/nfnetlink_queue"), "the enforcer")
            in_node(node, "iptables", "-I", *QUEUE)
            undo.callback(in_node, node, "iptables", "-D", *QUEUE)
        yield


def start_pod(namespace, name):
    rights = {"runAsNonRoot": True, "runAsUser": 1000, "allowPrivilegeEscalation": False}
    rights |= {"capabilities": {"drop": ["ALL"]}, "seccompProfile": {"type": "RuntimeDefault"}}
    spec = {"containers": [{"name": "idle", "image": "kubelab.local/pause:1", "securityContext": rights}]}
    namespace.apply(
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": {"app": name}}, "spec": spec}
    )
    namespace.kubectl("wait", "--for=condition=Ready", f"pod/{name}")


def open_ports(cluster, namespace, pod):
    address = cluster.pods()["demo-0"]["status"]["podIP"]

    def is_open(port):
        try:
            namespace.kubectl(
                "exec", pod, "--", "/bin/busybox", "nc", "-w", "2", address, port, "-e", "/bin/busybox", "true"
            )
        except CommandFailed:
            return False
        return True

    return {port for port in range(2379, 2384) if is_open(port)}


def test_only_the_listed_clients_reach_etcd(cluster, namespace, make_namespace):
    elsewhere = make_namespace()
    for place, name in ((namespace, "shop"), (namespace, "other"), (elsewhere, "shop")):
        start_pod(place, name)
    cluster.apply().wait_ready()
    assert open_ports(cluster, elsewhere, "shop") == {2379, 2380, 2381, 2382, 2383}

    cluster.patch(networkPolicy={}).wait_ready()
    eventually(lambda: open_ports(cluster, elsewhere, "shop") == {2381, 2383}, "other namespaces to be shut out")
    assert open_ports(cluster, namespace, "other") == {2379, 2381, 2383}

    cluster.patch(networkPolicy={"clients": [{"podSelector": {"matchLabels": {"app": "shop"}}}]}).wait_ready()
    eventually(lambda: open_ports(cluster, namespace, "other") == {2381, 2383}, "other Pods to be shut out")
    assert open_ports(cluster, namespace, "shop") == {2379, 2381, 2383}
    assert open_ports(cluster, elsewhere, "shop") == {2381, 2383}


def test_under_a_default_deny_a_cluster_starts_heals_and_is_restored(cluster, namespace, operator, store, request):
    port = urlsplit(store.credentials()["endpoint"]).port
    example = (ROOT / "examples/default-deny.yaml").read_text().replace("port: 443}", f"port: {port}}}")
    request.addfinalizer(lambda: kubectl("delete", "-n", NAMESPACE, "networkpolicies", "--all"))
    for place, policy in zip((namespace, operator.namespace), yaml.safe_load_all(example), strict=True):
        place.apply(policy)
        place.apply(DENY)
    # Connections that are open already would pass.
    operator.scale(0)
    operator.scale(2)
    start_pod(namespace, "other")
    # The tests' own clients run on the lab's network.
    clients = [{"ipBlock": {"cidr": "10.99.0.0/24"}}]
    wait_backed_up(cluster.apply(networkPolicy={"clients": clients}, backup=store.backup(namespace)))
    assert open_ports(cluster, namespace, "other") == set()

    cluster.etcd().put("precious", "data")
    revision, pairs = wait_stored(cluster, cluster.etcd())
    victim = cluster.followers()[0]
    cluster.lose_disk(victim)
    wait_replaced(cluster, victim)
    cluster.run_task(verifyBackup={})
    cluster.etcd().put("precious", "spoilt")
    cluster.run_task(epoch=1, restore={"toRevision": revision})
    wait_epoch(cluster, 2)
    assert keyspace(cluster.etcd())[1] == pairs

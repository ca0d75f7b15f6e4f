"""Adopting the stacked etcd that real kubeadm makes, and giving it back. Run it with tools/lab/with-bare-lab 5."""

import shutil

import pytest
import yaml
from harness import ROOT, Etcd, eventually, kubectl
from harness.checks import keeping_quorum, wait_whole
from harness.on_nodes import disk_of, in_node
from harness.releases import DEFAULT
from harness.self_hosted import ConfigMapWriter, address_of, etcd_flags, start_control_plane

pytestmark = pytest.mark.exclusive
FIRST = ("node1", "node2", "node3")
ROLE = "node-role.kubernetes.io/control-plane"
CLIENT_URLS = "kubeadm.kubernetes.io/etcd.advertise-client-urls"


def pki(node):
    return disk_of(node) / "etc/kubernetes/pki"


def kubeadm(node, *phase, peers=FIRST, state="new"):
    initial = ",".join(f"{peer}=https://{address_of(peer)}:2380" for peer in peers)
    arguments = [{"name": "initial-cluster", "value": initial}, {"name": "initial-cluster-state", "value": state}]
    local = {"imageRepository": "kubelab.local", "imageTag": f"v{DEFAULT}", "extraArgs": arguments}
    version = {"apiVersion": "kubeadm.k8s.io/v1beta4"}
    own = {"localAPIEndpoint": {"advertiseAddress": address_of(node)}, "nodeRegistration": {"name": node}}
    shared = {"kubernetesVersion": "v1.34.3", "etcd": {"local": local}}
    config = [version | {"kind": "InitConfiguration"} | own, version | {"kind": "ClusterConfiguration"} | shared]
    in_node(node, "kubeadm", "init", "phase", *phase, "--config", "/dev/stdin", stdin=yaml.safe_dump_all(config))


def make_member(node, **options):
    (pki(node) / "etcd").mkdir(parents=True, exist_ok=True)
    for name in ("ca.crt", "ca.key") if node != "node1" else ():
        shutil.copy(pki("node1") / "etcd" / name, pki(node) / "etcd")
    for certificate in ("etcd-server", "etcd-peer", "etcd-healthcheck-client", "apiserver-etcd-client"):
        kubeadm(node, "certs", certificate)
    kubeadm(node, "etcd", "local", **options)


@pytest.fixture
def etcd(namespace):
    """Reaches the first three as kubeadm's API servers do."""

    def reach():
        files = {
            "ca.crt": "etcd/ca.crt",
            "tls.crt": "apiserver-etcd-client.crt",
            "tls.key": "apiserver-etcd-client.key",
        }
        tls = namespace.save({name: (pki("node1") / path).read_text() for name, path in files.items()})
        return Etcd(list(map(address_of, FIRST)), tls)

    return reach


def identities(etcd):
    return {(member["ID"], member["name"], *member["peerURLs"]) for member in etcd.members()}


def as_kubeadm_sees_them():
    path = "{.items[*].metadata.annotations." + CLIENT_URLS.replace(".", r"\.") + "}"
    selection = ["-n", "kube-system", "-l", "component=etcd,tier=control-plane"]
    return sorted(kubectl("get", "pods", *selection, "-o", f"jsonpath={path}").split())


def test_kubeadms_members_are_adopted_in_place(cluster, namespace, etcd):
    kubeadm("node1", "certs", "etcd-ca")
    for node in FIRST:
        make_member(node)
    urls, client = [f"https://{address_of(node)}:2379" for node in FIRST], etcd()
    start_control_plane(etcd_flags(urls, *(client.tls / name for name in ("ca.crt", "tls.crt", "tls.key"))))
    kubectl("label", "nodes", *FIRST, f"{ROLE}=")
    before, authority = identities(client), (pki("node1") / "etcd/ca.crt").read_text()

    example = yaml.safe_load((ROOT / "examples/kubeadm.yaml").read_text())
    namespace.apply(example | {"metadata": {"name": "demo"}, "spec": {"hosts": example["spec"]["hosts"]}})
    cluster.wait_condition("Degraded", reason="NodeUnusable", message="has a CA that the spec does not name")
    ca = [f"--cert={pki('node1')}/etcd/ca.crt", f"--key={pki('node1')}/etcd/ca.key"]
    namespace.kubectl("create", "secret", "tls", "kubeadm-etcd-ca", *ca)
    kubectl("annotate", "node", "node1", "cluster.x-k8s.io/owner-kind=KubeadmControlPlane")
    cluster.patch(tls=example["spec"]["tls"]).wait_condition("Degraded", message='snapshot-count: "10000"')
    cluster.wait_condition("Degraded", message="membership must have one owner")
    cluster.wait_condition("Degraded", message='feature-gates: "InitialCorruptCheck=true"')
    assert cluster.members() == {}
    kubectl("annotate", "node", "node1", "cluster.x-k8s.io/owner-kind-")

    with ConfigMapWriter():
        cluster.patch(**example["spec"]).wait_condition("QuorumReached")
        with keeping_quorum(cluster):
            wait_whole(cluster, timeout=400)
    assert {process.flags["feature-gates"] for process in cluster.processes().values()} == {"InitialCorruptCheck=true"}
    assert identities(client) == before
    assert namespace.secret("demo-client-tls")["ca.crt"] == authority
    assert as_kubeadm_sees_them() == urls
    assert {process.flags["data-dir"] for process in cluster.processes().values()} == {"/var/lib/etcd/."}


def test_a_member_that_kubeadm_adds_is_adopted_and_a_fifth_node_gets_one(cluster, etcd):
    client = etcd()
    with ConfigMapWriter(), keeping_quorum(cluster):
        # As `kubeadm join` does, which labels the node last.
        peer = f"--peer-urls=https://{address_of('node4')}:2380"
        joined = eventually(lambda: client.json("member", "add", "node4", "--learner", peer))["member"]["ID"]
        make_member("node4", peers=(*FIRST, "node4"), state="existing")
        eventually(lambda: client.ctl("member", "promote", f"{joined:x}"), "the promotion")
        kubectl("label", "nodes", "node4", f"{ROLE}=")
        cluster.wait_condition("Degraded", reason="TooManyMembers")

        kubectl("label", "nodes", "node5", f"{ROLE}=")
        ids = wait_whole(cluster.patch(replicas=5), timeout=400)
    assert ids[cluster.member_on("node4")] == f"{joined:x}"
    assert {member["name"] for member in client.members()} == {f"node{number}" for number in range(1, 6)}
    assert len(as_kubeadm_sees_them()) == 5


def test_the_way_back_to_kubeadm(cluster, etcd):
    client = etcd()
    before = identities(client)
    # One that was adopted, and the one that Quorate made.
    returned = {node: cluster.member_on(node) for node in ("node1", "node5")}
    with ConfigMapWriter():
        cluster.delete()
        cluster.namespace.wait_absent("etcdmembers")
        for node, member in returned.items():
            make_member(node)
            eventually(lambda member=member: member not in cluster.pods(), "kubeadm's static pod")
            eventually(Etcd([address_of(node)], client.tls).serves, f"{node} to serve")
            (disk_of(node) / "var/lib/etcd/quorate.json").unlink()
            shutil.rmtree(disk_of(node) / "var/lib/quorate/demo")
    assert identities(client) == before
    eventually(lambda: len(as_kubeadm_sees_them()) == 5, "all five annotations")

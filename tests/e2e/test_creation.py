"""New clusters, of each size and TLS mode."""

import pytest
from harness import Authority, Cluster, eventually
from harness.certificates import is_trusted, served_certificate
from harness.checks import peer_schemes, wait_whole
from harness.etcd import CLIENT_PORT, PEER_PORT
from harness.specs import DISABLED, provided


def test_the_default_cluster_has_three_spread_members_and_a_ca_for_each_side(cluster, namespace):
    ids = wait_whole(cluster.apply())
    assert set(ids) == {"demo-0", "demo-1", "demo-2"}
    with cluster.writing():
        assert {pod["spec"]["nodeName"] for pod in cluster.pods().values()} == {"node1", "node2", "node3"}
    assert peer_schemes(cluster) == {"https"}
    assert namespace.get("pdb", "demo")["spec"]["minAvailable"] == 2

    credentials = namespace.secret("demo-client-tls")
    assert not cluster.etcd(tls={"ca.crt": credentials["ca.crt"]}).serves()
    assert not cluster.etcd(tls=False).serves()
    host = cluster.host_of("demo-0")
    assert is_trusted(served_certificate(host, CLIENT_PORT), credentials["ca.crt"], host)
    assert not is_trusted(served_certificate(host, PEER_PORT), credentials["ca.crt"])

    made = namespace.list("pods,pvc,services,secrets,pdb,etcdmembers")
    labels = {"name": "etcd", "instance": "demo", "managed-by": "quorate"}
    for each in made:
        assert {key: each["metadata"]["labels"][f"app.kubernetes.io/{key}"] for key in labels} == labels
    for pod in cluster.pods().values():
        assert pod["spec"]["automountServiceAccountToken"] is False
    assert cluster.get()["metadata"]["generation"] == 1, "Quorate wrote to the spec"


@pytest.mark.parametrize(
    ("client", "peer"),
    [
        ("Provided", "Disabled"),
        ("Disabled", "Provided"),
        pytest.param("Provided", "Provided", marks=pytest.mark.soak),
        pytest.param("Disabled", "Disabled", marks=pytest.mark.soak),
    ],
)
def test_each_side_has_its_own_tls_mode(cluster, namespace, tmp_path, client, peer):
    modes, tls = {"client": client, "peer": peer}, {}
    for side, mode in modes.items():
        tls[side] = DISABLED if mode == "Disabled" else provided(side)
        if mode == "Provided":
            namespace.apply_secret(side, Authority(tmp_path, side).issue_for(cluster))
    wait_whole(cluster.apply(tls=tls))

    with cluster.writing():
        assert peer_schemes(cluster) == {"http" if peer == "Disabled" else "https"}
        assert cluster.etcd(tls=False).serves() == (client == "Disabled")
    assert namespace.get("secret", "demo-client-tls") is None
    for side, port in (("client", CLIENT_PORT), ("peer", PEER_PORT)):
        if modes[side] == "Provided":
            assert served_certificate(cluster.host_of("demo-1"), port) == namespace.secret(side)["tls.crt"]


def test_a_lone_member_with_the_longest_name_uses_the_users_ca_and_admits_anonymous_clients(namespace, tmp_path):
    cluster, authority = Cluster(namespace, "n" * 52), Authority(tmp_path)
    namespace.apply_secret("own", authority.secret_data())
    client = {"caSecretRef": {"name": "own"}, "clientAuth": "None", "extraSANs": ["etcd.example.test"]}
    wait_whole(cluster.apply(replicas=1, tls={"client": client}))

    with cluster.writing(tls={"ca.crt": authority.certificate}):
        certificate = served_certificate(cluster.host_of(f"{cluster.name}-0"), CLIENT_PORT)
    assert is_trusted(certificate, authority.certificate, "etcd.example.test")


def test_a_founder_that_comes_late_is_explained_and_begins_no_second_cluster(cluster, namespace):
    namespace.limit("pods", 2)
    cluster.apply()
    status = cluster.wait(lambda status: "exceeded quota" in str(status["lastErrors"]), "the refusal in lastErrors")
    assert all(error["code"] and error["observedAt"] for error in status["lastErrors"])
    assert cluster.condition("Ready")["status"] == "False"

    namespace.kubectl("delete", "resourcequota", "limit")
    assert set(wait_whole(cluster)) == {"demo-0", "demo-1", "demo-2"}
    eventually(lambda: not cluster.status().get("lastErrors"), "the errors to be cleared", timeout=20)


@pytest.mark.soak
@pytest.mark.parametrize("replicas", [5, 7])
def test_a_large_cluster_starts_all_its_members_at_once(cluster, namespace, replicas):
    assert len(wait_whole(cluster.apply(replicas=replicas))) == replicas
    with cluster.writing():
        assert all(member["spec"]["founder"] for member in cluster.members().values())
    assert replicas // 2 < namespace.get("pdb", "demo")["spec"]["minAvailable"] < replicas

"""A control plane of one node, where each mistake takes the API server along. Run it with tools/lab/with-bare-lab 1."""

import pytest
from harness import eventually, kubectl, kubelab
from harness.certificates import has_expired, served_certificate
from harness.checks import wait_whole
from harness.etcd import CLIENT_PORT
from harness.on_nodes import disk_of
from harness.self_hosted import ConfigMapWriter, address_of, await_api, render
from harness.specs import flags

pytestmark = pytest.mark.exclusive


def wait_taken_back(cluster, complaint):
    eventually(lambda: complaint in cluster.condition("Degraded")["message"], "the change to be taken back", 240)


def test_a_member_that_was_rendered_on_a_node_stays(cluster):
    render("node1", replicas=1)
    assert [cluster.node_of(member) for member in wait_whole(cluster)] == ["node1"]
    assert cluster.starts() == {"demo-0": 1}


def test_a_bad_flag_and_a_bad_revision_are_taken_back_on_the_node(cluster):
    ids = wait_whole(cluster)
    with ConfigMapWriter():
        cluster.patch(etcd=flags({"snapshot-count": "many"}))
        wait_taken_back(cluster, "invalid value")
        assert wait_whole(cluster.patch(etcd=None)) == ids

        broken = {"spec": {"containers": [{"name": "etcd", "workingDir": "/opt/quorate/quorate"}]}}
        cluster.patch(recovery={"startTimeout": "20s"}, hosts={"nodes": {"template": broken}})
        wait_taken_back(cluster, "was put back")
        assert wait_whole(cluster.patch(recovery=None, hosts={"nodes": {"template": None}})) == ids


def test_an_image_that_cannot_be_pulled_never_stops_the_member(cluster):
    processes = cluster.processes()
    cluster.patch(version="3.6.99")
    wait_taken_back(cluster, "cannot be pulled")
    wait_whole(cluster.patch(version=None))
    assert cluster.processes() == processes


def test_a_snapshot_file_on_the_node_replaces_lost_data(cluster):
    kubectl("create", "configmap", "saved")
    cluster.etcd("demo-0").ctl("snapshot", "save", disk_of("node1") / "var/lib/snapshot.db")
    kubectl("create", "configmap", "unsaved")
    (cluster.data_of("demo-0") / "wal").rename(disk_of("node1") / "var/lib/wal")
    eventually(lambda: "has lost its data" in cluster.local("node1", "status"), "the loss to be seen")

    assert "epoch 2 begins" in cluster.local("node1", "restore", "--from", "/var/lib/snapshot.db", "--yes")
    await_api()
    cluster.wait(lambda status: status["epoch"] == 2, "epoch 2")
    wait_whole(cluster)
    assert kubectl("get", "configmap", "saved", "unsaved", "--ignore-not-found", "-o", "name") == "configmap/saved\n"
    assert not (disk_of("node1") / "var/lib/etcd/restore-source").exists()


def test_expired_certificates_are_renewed_with_no_operator(cluster, operator):
    client = disk_of("node1") / "etc/kubernetes/pki/quorate/demo/client.pem"
    cluster.patch(tls={"leafLifetime": "40s"}).wait_ready()
    operator.stop()
    eventually(lambda: has_expired(served_certificate(address_of("node1"), CLIENT_PORT)), "the leaf to expire")
    before = client.read_text()
    kubelab("api", "stop")

    assert "issuing certificates to demo-0" in cluster.local("node1", "renew")
    assert client.read_text() != before
    kubelab("api", "start")
    await_api()

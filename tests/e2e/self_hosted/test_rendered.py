"""A control plane's life on Quorate, from before its first API server. Run it with tools/lab/with-bare-lab 3."""

import json
import shutil
from pathlib import Path

import pytest
from harness import eventually, kubectl, kubelab, refusal
from harness.backups import BUMP, wait_backed_up
from harness.checks import keeping_quorum, wait_whole
from harness.on_nodes import disk_of
from harness.self_hosted import ConfigMapWriter, await_api, finish_bootstrap, flags_from, render
from harness.specs import flags
from harness.store import Store

pytestmark = pytest.mark.exclusive
NODES = ("node1", "node2", "node3")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("store"))
    yield store.start()
    store.stop()


def template(**container):
    return {"nodes": {"template": {"spec": {"containers": [{"name": "etcd"} | container]}}}}


def local_status(cluster, node):
    return json.loads(cluster.local(node, "status", "-o", "json"))


def stored_revision(cluster):
    return local_status(cluster, "node1")["cluster"]["status"]["backup"]["restorable"]["to"]["revision"]


def wait_epoch(cluster, epoch):
    await_api()
    cluster.wait(lambda status: status["epoch"] == epoch, f"epoch {epoch}")
    return wait_whole(cluster, timeout=300)


def test_a_rendered_member_grows_onto_the_nodes_and_then_leaves(cluster):
    render()
    with ConfigMapWriter():
        ids = finish_bootstrap(cluster)
    assert {cluster.node_of(member) for member in ids} == set(NODES)
    for name in ("objects.json", "control/token"):
        assert (disk_of("node1") / "var/lib/quorate/demo" / name).stat().st_mode & 0o077 == 0


def test_a_roll_loses_no_config_map(cluster, namespace, store):
    ids = wait_whole(cluster)
    with ConfigMapWriter(), keeping_quorum(cluster):
        cluster.patch(backup=store.backup(namespace), etcd=flags({"snapshot-count": "5000"}))
        cluster.wait_ready(timeout=300)
        assert wait_backed_up(cluster) == ids
    assert {etcd.flags["snapshot-count"] for etcd in cluster.processes().values()} == {"5000"}


@pytest.mark.soak
def test_a_bad_revision_is_put_back_with_no_api_server(cluster, api_server):
    def on_trial():
        states = {node: json.loads((disk_of(node) / "var/lib/quorate/demo/state.json").read_text()) for node in NODES}
        return [node for node, state in states.items() if state["current"] != state["good"]]

    def serving(node):
        return [member["status"]["state"] for member in local_status(cluster, node)["members"]].count("Serving")

    ids = wait_whole(cluster)
    with ConfigMapWriter():
        # The runtime cannot start such a container.
        cluster.patch(recovery={"startTimeout": "20s"}, hosts=template(workingDir="/opt/quorate/quorate"))
        [node] = eventually(on_trial, "a revision on trial", interval=0.1)
        api_server.stop()
        eventually(lambda: serving(node) == 2, "the member to stop")
        eventually(lambda: not on_trial() and serving(node) == 3, "the good revision to serve again")
        api_server.start()
        cluster.wait_condition("Degraded", reason="ChangeRejected", message="was put back")
        cluster.patch(recovery={"startTimeout": None}, hosts={"nodes": {"template": None}})
        assert wait_whole(cluster) == ids


@pytest.mark.soak
def test_the_control_plane_returns_from_a_power_cut_with_no_operator(cluster, operator, nodes, api_server):
    ids = wait_whole(cluster)
    operator.stop()
    with ConfigMapWriter():
        await_api()
        api_server.stop()
        nodes.stop(*NODES)
        nodes.start(*NODES)
        api_server.start()
        await_api()
    assert not operator.pods()
    operator.start()
    assert wait_whole(cluster) == ids


def test_a_node_that_moves_is_followed(cluster):
    ids, member = wait_whole(cluster), cluster.member_on("node3")
    others = [url for url in cluster.endpoints() if cluster.host_of(member) not in url]
    with ConfigMapWriter():
        kubelab("move", "3", "23")
        # It would take a minute to give up each of its connections to the old address.
        kubelab("api", "restart", *flags_from("node1", others))
        eventually(lambda: "https://10.99.0.23:2379" in cluster.endpoints(), "the new endpoint")
        assert wait_whole(cluster) == ids
    assert "https://10.99.0.23:2380" in [each["peerURLs"][0] for each in cluster.etcd(member).members()]
    kubelab("api", "restart", *flags_from("node1", cluster.endpoints()))


def test_backups_go_on_with_no_api_server_and_a_local_restore_rewinds_it(cluster, api_server):
    etcd = cluster.etcd(*wait_backed_up(cluster))
    kubectl("create", "configmap", "kept")
    moment = etcd.json("get", "any")["header"]["revision"]
    kubectl("create", "configmap", "undone")

    api_server.stop()
    last = etcd.json("put", "written", "with no API server")["header"]["revision"]
    eventually(lambda: stored_revision(cluster) >= last, "the upload")
    client = disk_of("node1") / "etc/kubernetes/pki/quorate/demo/client.pem"
    before = client.read_text()
    cluster.local("node1", "renew")
    assert client.read_text() != before
    api_server.start()

    assert "--yes" in refusal(cluster.local, "node2", "restore")
    assert "To undo this" in cluster.local("node2", "restore", "--to-revision", moment, "--yes")
    ids = wait_epoch(cluster, 2)
    assert "not supported for learner" not in (Path(kubelab("path", "log").strip()) / "apiserver").read_text()
    assert kubectl("get", "configmap", "kept", "undone", "--ignore-not-found", "-o", "name").split() == [
        "configmap/kept"
    ]
    assert cluster.etcd(*ids).json("get", "any")["header"]["revision"] > last + BUMP


def test_one_local_command_brings_the_control_plane_back_from_two_lost_disks(cluster, nodes):
    wait_backed_up(cluster)
    emptied, replaced = cluster.member_on("node2"), cluster.member_on("node3")
    with ConfigMapWriter() as writer:
        await_api()
    eventually(lambda: cluster.etcd(cluster.member_on("node1")).serves())

    # One loses its data, and the other all that Quorate ever put there.
    doomed = cluster.data_of(emptied)
    nodes.stop("node3")
    shutil.rmtree(doomed)
    for folder in ("var/lib/etcd", "var/lib/quorate"):
        shutil.rmtree(disk_of("node3") / folder)
    (disk_of("node3") / "etc/kubernetes/manifests/quorate-demo.yaml").unlink()
    nodes.start("node3")
    eventually(lambda: f"{emptied} has lost its data" in cluster.local("node1", "status"), "node2's agent to answer")

    assert f"assumeDead: [{replaced}]" in refusal(cluster.local, "node1", "recover", "--yes")
    assert "epoch 3 begins" in cluster.local("node1", "recover", "--assume-dead", replaced, "--yes")
    assert {emptied, replaced}.isdisjoint(wait_epoch(cluster, 3))
    assert writer.lost() == []

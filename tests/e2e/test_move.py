"""Moving a running cluster to another namespace or Kubernetes cluster."""

import json

import pytest
from harness import Cluster, Etcd, Writer, eventually, refusal
from harness.backups import command, wait_backed_up
from harness.checks import wait_whole
from harness.programs import quorate
from harness.sites import either, in_domain

SHOP = {
    "apiVersion": "quorate.dev/v1",
    "kind": "EtcdUser",
    "metadata": {"name": "shop"},
    "spec": {"cluster": "demo", "permissions": [{"prefix": "writer/"}]},
}


def move(source, target, *flags):
    origin = ("--from", "etcdcluster/demo", "--from-namespace", source.namespace.name)
    return quorate("migrate", *origin, "-n", target.namespace.name, *flags, timeout=400)


def test_a_cluster_moves_with_its_cas_users_and_backup(cluster, make_namespace, namespace, store):
    namespace.apply(SHOP)
    cluster.apply(replicas=1, auth={"enabled": True}, backup=store.backup(namespace)).wait_ready()
    cluster.wait_condition("FullSnapshotBackupReady")
    history = cluster.status()["clusterID"]
    credentials = eventually(
        lambda: "tls.crt" in namespace.secret("shop-etcd-user") and namespace.secret("shop-etcd-user")
    )
    target = Cluster(make_namespace(), "demo")
    assert "another namespace" in refusal(move, cluster, cluster, "--yes")
    assert "movesCluster" in move(cluster, target, "--dry-run")
    assert "--yes" in refusal(move, cluster, target)
    assert target.namespace.list("etcdclusters,secrets,etcdusers") == []

    shop = cluster.etcd(tls=credentials)
    eventually(lambda: shop.put("writer/before", "1"))
    move(cluster, target, "--yes")
    moved = Etcd(either(cluster, target).hosts[1:], shop.tls)
    assert eventually(lambda: moved.get("writer/before")) == "1"
    moved.put("writer/after", "1")
    assert eventually(lambda: target.namespace.secret("shop-etcd-user"))["password"] == credentials["password"]
    assert target.status()["clusterID"] == history

    cluster.wait_condition("Ready", "False", "Moved", f"{target.namespace.name}/demo")
    assert cluster.condition("Degraded")["status"] == "False"
    assert [task["status"]["state"] for task in namespace.list("etcdtasks")] == ["Succeeded"]
    target.wait_condition("DeltaSnapshotBackupReady")
    eventually(lambda: "writer/after" in command(target, "backups", "log", "demo"))


@pytest.mark.soak
def test_a_move_between_domains_can_be_reversed_and_loses_no_write(cluster, make_namespace, namespace, store):
    wait_backed_up(cluster.apply(backup=store.backup(namespace)))
    target = Cluster(make_namespace(), "demo")
    # A name that leads nowhere costs no member.
    cluster.patch(hosts={"pods": {"domain": "nowhere.invalid"}})
    cluster.wait(lambda status: "nowhere.invalid" in json.dumps(status["lastErrors"]), "the name to be refused")
    assert cluster.status()["voters"] == 3
    with cluster.writing():
        cluster.patch(hosts={"pods": {"domain": in_domain(namespace)}}).wait_ready(timeout=400)
    assert all(in_domain(namespace) in url for url in cluster.status()["endpoints"])

    domain = (
        "--domain",
        in_domain(target.namespace),
        "--from-context",
        cluster.namespace.kubectl("config", "current-context").strip(),
    )
    with Writer(either(cluster, target), interval=0.02) as writer:
        move(cluster, target, *domain, "--yes", "--keep-source")
        cluster.wait_condition("Progressing", reason="Moving", message=f"{target.namespace.name}/demo")
        assert cluster.condition("Degraded")["status"] == "False"
        target.delete()
        namespace.kubectl("delete", "etcdtasks", "--all")
        cluster.wait_ready()
        assert len(cluster.etcd().members()) == 3

        move(cluster, target, *domain, "--yes")
        writer.wait_for_write()
    writer.verify(target.etcd())
    assert len(target.etcd().members()) == 3
    cluster.wait_condition("Ready", "False", "Moved")
    target.wait_condition("DeltaSnapshotBackupReady")

    manifest = cluster.get()["spec"]
    cluster.delete()
    cluster.apply(**manifest).wait_condition("Ready", "False", "HandedOver")
    target.patch(hosts={"pods": {"domain": None}})
    wait_whole(target, timeout=400)

"""Going back to a backup: in place, for some keys, and in a new cluster."""

import json
import re
import shutil
from datetime import UTC, datetime

import pytest
from harness import ROOT, Cluster, Writer, consistently, eventually, refusal
from harness.backups import BUMP, command, keyspace, wait_backed_up, wait_epoch, wait_stored
from harness.checks import assert_left_alone, claims_set_aside, wait_whole
from harness.second_api_server import SecondApiServer

DRUID = ROOT / "tests/data/druid-backups"


def test_a_restore_in_place_is_exact_can_be_undone_and_leaves_all_as_it_was_if_it_fails(cluster, namespace, store):
    ids = wait_backed_up(cluster.apply(backup=store.backup(namespace)))
    etcd = cluster.etcd()
    lease = etcd.ctl("lease", "grant", "3600").split()[1]
    etcd.ctl("put", "leased", "1", f"--lease={lease}")
    etcd.put("kept", "1")
    etcd.put("kept", "2")
    revision, then = keyspace(etcd)
    etcd.ctl("lease", "revoke", lease)
    etcd.put("kept", "3")
    etcd.put("later", "1")
    newest, now = keyspace(etcd)

    processes = cluster.processes()
    assert str(newest) in cluster.run_task("Failed", epoch=1, restore={"toRevision": newest + 1000})["message"]
    assert "--yes" in refusal(command, cluster, "restore", "demo", "--to-revision", revision)
    assert_left_alone(cluster, processes, duration=2)

    told = command(cluster, "restore", "demo", "--to-revision", revision, "--yes")
    restoration = wait_epoch(cluster, 2)
    served, pairs = keyspace(etcd)
    assert pairs == then
    assert served >= newest + BUMP
    assert "granted with TTL(3600s)" in etcd.ctl("lease", "timetolive", lease)
    assert claims_set_aside(cluster) == set(ids) - {restoration["member"]}
    assert "epoch 2" in cluster.run_task("Rejected", epoch=1, restore={"toRevision": revision})["message"]

    assert f"To undo this, restore to revision {newest}" in told
    with Writer(etcd, interval=0.02) as writer:
        writer.wait_for_write()
        task = cluster.start_task(epoch=2, restore={"toRevision": newest})
        cluster.wait(lambda status: status["epoch"] == 3, "the switch")
    told = cluster.wait_task(task)["message"]
    wait_epoch(cluster, 3)
    again, pairs = keyspace(etcd)
    assert pairs == now
    assert again >= served + BUMP

    cluster.run_task(epoch=3, restore={"toRevision": int(re.search(r"restore to revision (\d+)", told)[1])})
    writer.verify()


def test_the_keys_under_a_prefix_are_put_back_while_the_cluster_serves(cluster, namespace, store):
    wait_backed_up(cluster.apply(backup=store.backup(namespace)))
    etcd, processes = cluster.etcd(), cluster.processes()
    for key in ("app/a", "app/b", "other"):
        etcd.put(key, "then")
    wait_stored(cluster, etcd)
    moment = datetime.now(UTC).isoformat()
    etcd.ctl("del", "app/a")
    for key in ("app/b", "app/c", "other"):
        etcd.put(key, "now")
    wait_stored(cluster, etcd)
    assert "app/a" in command(cluster, "backups", "log", "demo", "--prefix", "app/", "--deletes")

    with cluster.writing():
        command(cluster, "restore", "demo", "--prefix", "app/", "--to-time", moment, "--yes")
    assert [etcd.get(key) for key in ("app/a", "app/b", "app/c", "other")] == ["then", "then", "", "now"]
    assert cluster.processes() == processes
    assert cluster.status()["epoch"] == 1

    spec = {"cluster": "demo", "epoch": 1, "restore": {"prefix": "app/", "toTime": moment}, "expireAfter": "2s"}
    in_git = {"apiVersion": "quorate.dev/v1", "kind": "EtcdTask", "metadata": {"name": "in-git"}, "spec": spec}
    namespace.apply(in_git)
    cluster.wait_task("in-git")
    eventually(lambda: namespace.get("etcdtask", "in-git") is None, "the task to expire")
    etcd.put("app/c", "newer")
    namespace.apply(in_git)
    assert "give it another name" in cluster.wait_task("in-git", "Rejected")["message"]
    assert etcd.get("app/c") == "newer"


def test_the_same_manifest_brings_the_data_back_once_only_the_bucket_is_left(cluster, namespace, store):
    spec = {"bootstrap": {"empty": {}}, "backup": store.backup(namespace), "deletionPolicy": "Delete"}
    wait_backed_up(cluster.apply(**spec))
    etcd = cluster.etcd()
    etcd.put("precious", "data")
    revision, pairs = wait_stored(cluster, etcd)
    cluster.delete("foreground")
    namespace.wait_absent("persistentvolumeclaims,pods")

    assert set(wait_backed_up(cluster.apply(**spec))) == {"demo-0", "demo-1", "demo-2"}
    served, restored = keyspace(cluster.etcd())
    assert restored == pairs
    assert served >= revision + BUMP
    assert "abandonHistory" in cluster.status()["restoration"]["message"]
    assert "epoch 2" in cluster.run_task("Rejected", epoch=1, restore={"prefix": "precious"})["message"]


def test_a_copy_leaves_the_store_of_a_hibernated_cluster_alone_until_it_names_what_it_displaces(
    cluster, namespace, store
):
    backup = store.backup(namespace)
    wait_backed_up(cluster.apply(replicas=1, backup=backup))
    cluster.etcd().put("precious", "data")
    history = cluster.status()["clusterID"]
    cluster.patch(replicas=0).wait_condition("Progressing", "False", "Idle")

    copy = Cluster(namespace, "copy").apply(replicas=1, backup=backup)
    copy.wait_condition("Degraded", reason="StoreInUse", message=f"takeOverFrom: {namespace.name}/demo")
    consistently(lambda: not copy.status().get("bootstrapped"), "that it does not start", duration=2)
    wait_backed_up(copy.patch(backup={"takeOverFrom": f"{namespace.name}/demo", "abandonHistory": history}))
    assert copy.etcd().get("precious") == ""
    cluster.patch(replicas=1).wait_condition("Degraded", reason="BackupFailing", message=f"{namespace.name}/copy")


@pytest.mark.soak
def test_a_cluster_starts_from_etcd_druids_chain_and_another_from_a_plain_snapshot(cluster, namespace):
    claim = {
        "accessModes": ["ReadWriteMany"],
        "storageClassName": "network",
        "resources": {"requests": {"storage": "1Gi"}},
    }
    namespace.apply({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "nfs"}, "spec": claim})
    volume = eventually(lambda: namespace.volume("nfs"))
    shutil.copytree(DRUID / "overlap/etcd-main", volume / "druid")
    expected = json.loads((DRUID / "overlap/expected.json").read_text())

    cluster.apply(bootstrap={"fromBackup": {"url": "pvc://nfs/druid"}}, backup={"url": "pvc://nfs/own"})
    ids = wait_backed_up(cluster)
    assert keyspace(cluster.etcd())[1] == expected["kvs"]
    assert any((volume / "own").iterdir())

    cluster.etcd(min(ids)).ctl("snapshot", "save", volume / "plain.db")
    (volume / "plain.db").chmod(0o644)
    clone = Cluster(namespace, "clone")
    wait_whole(clone.apply(replicas=1, bootstrap={"fromBackup": {"url": "pvc://nfs/plain.db", "keepRevision": True}}))
    assert keyspace(clone.etcd()) == keyspace(cluster.etcd())


@pytest.mark.soak
def test_an_api_server_on_a_restored_cluster_has_its_watchers_list_again(cluster, namespace, store, tmp_path):
    wait_backed_up(cluster.apply(replicas=1, backup=store.backup(namespace)))
    etcd = cluster.etcd()
    with SecondApiServer(etcd, tmp_path) as api:
        api.create_config_map("kept")
        revision, _ = keyspace(etcd)
        seen = api.create_config_map("undone")
        assert api.first_event_since(seen, timeout=1) == {}

        cluster.run_task(epoch=1, restore={"toRevision": revision})
        eventually(lambda: api.first_event_since(seen, timeout=5)["object"]["code"] == 410, "the watch to expire")
        names, version = api.list_config_maps()
        assert names == {"kept"}
        assert version > seen
        api.create_config_map("new")
        assert api.first_event_since(version, timeout=30)["object"]["metadata"]["name"] == "new"

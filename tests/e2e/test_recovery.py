"""Clusters that have lost their quorum."""

import pytest
from harness import consistently, eventually, refusal
from harness.backups import BUMP, command, keyspace, lose_disks, wait_backed_up, wait_epoch, wait_stored
from harness.checks import claims_set_aside, uids, wait_whole
from harness.faults import members_away_from


def test_two_lost_volumes_are_recovered_from_the_survivor_with_no_backup(cluster):
    wait_whole(cluster.apply())
    survivor, etcd = cluster.status()["leader"], cluster.etcd()
    lost = cluster.followers()
    etcd.put("precious", "data")
    revision, pairs = keyspace(etcd)
    lose_disks(cluster, lost)

    recovery = wait_epoch(cluster, 2)
    served, recovered = keyspace(etcd)
    assert recovered == pairs
    assert served >= revision + BUMP
    assert (recovery["kind"], recovery["member"], recovery["revision"]) == ("Recovery", survivor, revision)
    assert f"Writes after revision {revision} may be lost" in recovery["message"]
    assert (cluster.data_of(survivor) / "snap/db").exists(), "the old data was not kept"


def test_three_lost_volumes_are_recovered_from_the_backup_and_then_three_deleted_claims(cluster, namespace, store):
    ids = wait_backed_up(cluster.apply(backup=store.backup(namespace)))
    etcd = cluster.etcd()
    etcd.put("precious", "data")
    revision, pairs = wait_stored(cluster, etcd)
    lose_disks(cluster, ids)
    assert wait_epoch(cluster, 2)["revision"] == revision
    assert keyspace(etcd)[1] == pairs

    ids = wait_backed_up(cluster)
    etcd.put("newer", "data")
    revision, pairs = wait_stored(cluster, etcd)
    cluster.unprotect()
    cluster.pause()
    namespace.kubectl("delete", *(f"{kind}/{member}" for member in ids for kind in ("pvc", "pod")))
    cluster.patch(paused=False)
    assert wait_epoch(cluster, 3)["revision"] == revision
    assert keyspace(etcd)[1] == pairs


@pytest.mark.soak
def test_under_the_manual_policy_one_command_recovers_and_a_dead_store_does_not_stop_it(cluster, namespace, store):
    wait_backed_up(cluster.apply(recovery={"policy": "Manual"}, backup=store.backup(namespace)))
    assert "has quorum" in refusal(command, cluster, "recover", "demo", "--yes")
    survivor, etcd, claims = cluster.status()["leader"], cluster.etcd(), uids(cluster.claims())
    store.stop()
    etcd.put("never", "uploaded")
    _, pairs = keyspace(etcd)
    lose_disks(cluster, cluster.followers())

    cluster.wait_condition("Degraded", reason="QuorumLost", message="quorate recover")
    assert f"the freshest of {survivor}, the backup" in command(cluster, "recover", "demo", "--dry-run")
    assert cluster.members()[survivor]["status"]["state"] == "WaitingForQuorum"
    assert uids(cluster.claims()) == claims

    assert "may be lost" in command(cluster, "recover", "demo", "--yes")
    assert wait_epoch(cluster, 2)["member"] == survivor
    assert keyspace(etcd)[1] == pairs


@pytest.mark.exclusive
def test_a_stale_survivor_waits_for_a_store_that_has_a_newer_write(cluster, namespace, store, operator, nodes):
    ids = wait_backed_up(cluster.apply(backup=store.backup(namespace)))
    stale, node = min(members_away_from(cluster, operator).items())
    others = sorted(set(ids) - {stale})
    etcd = cluster.etcd(*others)
    nodes.cut(node)
    eventually(lambda: etcd.put("acknowledged", "1") or True)
    wait_stored(cluster, etcd)
    store.stop()
    lose_disks(cluster, others)
    nodes.join(node)
    cluster.wait_condition("Degraded", reason="QuorumLost", message="The last recovery failed")
    assert cluster.status()["epoch"] == 1
    store.start()
    wait_epoch(cluster, 2)
    assert cluster.etcd().get("acknowledged") == "1"


def test_a_cluster_with_no_data_left_is_reported_and_never_answered_with_an_empty_one(cluster):
    ids = wait_whole(cluster.apply(replicas=1))
    etcd, claims = cluster.etcd(*ids), uids(cluster.claims())
    lose_disks(cluster, ids)
    cluster.wait_condition("Degraded", reason="QuorumLost", message="There is no backup")
    assert "no member that answers has data" in cluster.run_task("Rejected", epoch=1, recoverQuorum={})["message"]
    assert not etcd.serves()
    assert [cluster.condition(kind)["status"] for kind in ("Ready", "QuorumReached", "Writable")] == ["False"] * 3
    assert uids(cluster.claims()) == claims


@pytest.mark.exclusive
def test_a_partition_is_recovered_only_on_a_persons_word_and_the_old_members_never_return(cluster, operator, nodes):
    wait_whole(cluster.apply(recovery={"replaceAfter": "5s"}))
    etcd = cluster.etcd()
    etcd.put("precious", "data")
    cut = members_away_from(cluster, operator)
    cluster.pause()
    nodes.cut(*cut.values())
    for node in cut.values():
        nodes.wait_ready(node, ready=False)
    cluster.patch(paused=False, recovery={"replaceAfter": None}).wait_condition("QuorumReached", "False")
    consistently(lambda: "restoration" not in cluster.status(), "that no recovery begins", duration=8)
    assert "assumeDead" in refusal(command, cluster, "recover", "demo", "--yes")

    command(cluster, "recover", "demo", "--assume-dead", ",".join(cut), "--yes", "--no-wait")
    cluster.wait(lambda status: status["epoch"] == 2 and status["leader"], "the new epoch to serve")
    nodes.join(*cut.values())
    assert not set(cut) & set(wait_whole(cluster))
    assert etcd.get("precious") == "data"
    assert claims_set_aside(cluster) == set(cut)


@pytest.mark.exclusive
@pytest.mark.soak
def test_nodes_that_are_marked_out_of_service_count_as_fenced_and_not_as_lost(cluster, operator, nodes):
    wait_whole(cluster.apply())
    etcd = cluster.etcd()
    etcd.put("precious", "data")
    dead = members_away_from(cluster, operator)
    nodes.stop(*dead.values())
    for node in dead.values():
        nodes.wait_ready(node, ready=False)
        nodes.taint(node, "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute")
    cluster.wait_condition("Degraded", reason="QuorumLost", message="may hold the newest writes")
    assert "restoration" not in cluster.status()
    command(cluster, "recover", "demo", "--yes")
    wait_epoch(cluster, 2)
    assert etcd.get("precious") == "data"
    assert claims_set_aside(cluster) == set(dead)

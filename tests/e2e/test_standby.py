"""Surviving the loss of a site: a standby, its promotion, and a second store."""

import os
import time
from contextlib import ExitStack

import pytest
from harness import Cluster, Writer, consistently, eventually, refusal
from harness.backups import BUMP, DELTA, command, keyspace, lose_disks, wait_backed_up, wait_epoch
from harness.certificates import Authority
from harness.checks import claims_set_aside
from harness.doomed_operator import DoomedOperator
from harness.second_api_server import SecondApiServer
from harness.sites import either, make_site, standby_of, wait_fenced, wait_following
from harness.store import Store

MIRROR = "MirrorBackupReady"


def hand_over_and_back(here, there, store, tmp_path, replicas):
    authority = Authority(tmp_path)
    east = make_site(here, store, "east", authority, replicas=replicas)
    west = make_site(there, store, "west", authority, follows="east", replicas=replicas)
    ids = wait_backed_up(east)
    lease = east.etcd().ctl("lease", "grant", "3600").split()[1]
    west.wait_condition("Ready", reason="Standby")
    east.etcd().ctl("put", "leased", "1", f"--lease={lease}")
    assert west.condition("Writable")["reason"] == "Standby"
    assert not west.etcd().serves()
    assert "standby" in west.run_task("Rejected", snapshot={})["message"]
    assert "--yes" in refusal(command, west, "promote", "demo")
    assert "primary already" in east.run_task("Rejected", epoch=1, promote={})["message"]
    assert "still writing" in west.run_task("Failed", epoch=2, promote={"force": True})["message"]

    clients = either(east, west)
    with SecondApiServer(clients, tmp_path) as api, Writer(clients, interval=0.02, follows_members=False) as writer:
        first = api.create_config_map("in-the-east")
        assert "nothing is lost" in command(west, "promote", "demo", "--yes")
        wait_fenced(east, "left no write behind")
        writer.wait_for_write()
        assert eventually(lambda: api.create_config_map("in-the-west")) > first + BUMP
        assert "granted with TTL(3600s)" in west.etcd().ctl("lease", "timetolive", lease)
        wait_backed_up(west)

        here.kubectl("delete", "pods", "-l", east.selector)
        eventually(lambda: len(east.pods()) == replicas and here.kubectl("logs", "demo-0", "-c", "etcd"))
        consistently(lambda: not east.etcd(*ids).serves(), "the old primary to stay fenced", duration=3)
        assert east.condition("Degraded")["status"] == "False"

        east.patch(standby=standby_of(store, "west")).wait_condition("Ready", reason="Standby")
        assert claims_set_aside(east) == set(ids)
        assert "nothing is lost" in command(east, "promote", "demo", "--yes")
        writer.wait_for_write()
        eventually(lambda: api.create_config_map("back-in-the-east"))
        eventually(lambda: api.list_config_maps()[0] >= {"in-the-east", "in-the-west", "back-in-the-east"})
    writer.verify(east.etcd())
    assert east.status()["epoch"] == 3
    # Its manifest has had spec.standby all along.
    wait_following(west, east)
    wait_backed_up(east)


def test_a_standby_takes_over_with_nothing_lost_and_hands_back(make_namespace, store, tmp_path):
    hand_over_and_back(make_namespace(), make_namespace(), store, tmp_path, replicas=1)


@pytest.mark.soak
@pytest.mark.exclusive
def test_two_sites_with_an_operator_each_hand_over_and_back(make_namespace, operator, store, tmp_path):
    operator.upgrade("watchNamespaces={quorate-system}")
    namespaces = [make_namespace(), make_namespace()]
    with ExitStack() as operators:
        for namespace in namespaces:
            operators.enter_context(DoomedOperator(namespace, tmp_path / namespace.name, stride=0))
            operators.callback(namespace.kubectl, "delete", "etcdclusters", "--all")
        hand_over_and_back(*namespaces, store, tmp_path, replicas=3)


def test_a_source_that_returns_after_a_forced_promotion_fences_itself(make_namespace, operator, store, tmp_path):
    authority = Authority(tmp_path)
    east = make_site(make_namespace(), store, "east", authority, replicas=1)
    west = make_site(make_namespace(), store, "west", authority, follows="nowhere", replicas=1)
    west.wait_condition("StandbyReady", "False", "NoBackup", "check spec.standby.url")
    assert "no data" in west.run_task("Rejected", epoch=1, promote={"force": True})["message"]
    wait_backed_up(east)
    east.etcd().put("stored", "1")
    west.patch(standby=standby_of(store, "east"))
    stored = wait_following(west, east)["revision"]
    assert 0 < time.time() - operator.metric("quorate_cluster_standby_complete_timestamp_seconds", west.namespace) < 60

    # The source goes on serving, but nothing is heard of it.
    east.namespace.apply_secret("store", store.credentials() | {"secretAccessKey": "revoked"})
    east.wait_condition(DELTA, "False", "StoreRefused")
    for key in ("behind/1", "behind/2"):
        east.etcd().put(key, "1")
    assert f"up to revision {stored}" in refusal(command, west, "promote", "demo", "--force")
    assert "left behind" in command(west, "promote", "demo", "--force", "--yes")
    assert [west.etcd().get(key) for key in ("stored", "behind/1")] == ["1", ""]

    east.namespace.apply_secret("store", store.credentials())
    wait_fenced(east, f"revisions {stored + 1} to {stored + 2} were left behind")
    east.wait_condition("Degraded", reason="WritesLeftBehind")
    assert "behind/2" in command(east, "backups", "log", "demo")
    assert "promoted by force" in east.run_task("Rejected", epoch=1, recoverQuorum={})["message"]

    # Applied again from Git, with its volumes and then without.
    manifest = east.get()["spec"]
    east.delete()
    wait_fenced(east.apply(**manifest))
    east.patch(deletionPolicy="Delete").delete()
    east.apply(**manifest).wait_condition("Degraded", reason="HandedOver", message="Set spec.standby")
    wait_following(east.patch(standby=standby_of(store, "west")), west)


@pytest.mark.soak
def test_of_two_standbys_that_are_promoted_at_once_one_gives_way(make_namespace, store, tmp_path):
    authority = Authority(tmp_path)
    east = make_site(make_namespace(), store, "east", authority, replicas=1)
    standbys = [make_site(make_namespace(), store, name, authority, follows="east", replicas=1) for name in "ab"]
    wait_backed_up(east)
    east.etcd().put("before", "1")
    east.run_task(epoch=1, restore={})
    east.etcd().put("after", "1")
    for standby in standbys:
        wait_following(standby, east)
        standby.wait(lambda status: status["epoch"] == 3, "the source's restore to be followed")
    tasks = [(standby, standby.start_task(epoch=3, promote={})) for standby in standbys]

    def outcomes():
        states = [standby.namespace.get("etcdtask", task)["status"] for standby, task in tasks]
        assert sorted(state["state"] for state in states) == ["Failed", "Succeeded"], states
        return [state.get("reason") for state in states]

    loser = eventually(outcomes).index("OtherStandby")
    standbys[loser].wait_condition("StandbyReady", "False", "OtherStandby")
    assert [standbys[1 - loser].etcd().get(key) for key in ("before", "after")] == ["1", "1"]
    wait_fenced(east)


@pytest.mark.soak
def test_a_standby_names_a_wrong_key_and_an_older_etcd_and_is_promoted_without_its_store(
    make_namespace, store, tmp_path
):
    authority, here, there = Authority(tmp_path), make_namespace(), make_namespace()
    key, encryption = {"key": os.urandom(32).hex()}, {"encryption": {"secretRef": {"name": "keys"}}}
    here.apply_secret("keys", key)
    there.apply_secret("keys", {"key": os.urandom(32).hex()})
    east = make_site(here, store, "east", authority, replicas=1, backup=encryption, auth={"enabled": True})
    west = Cluster(there, "demo")
    there.apply_secret("store", store.credentials())
    standby = standby_of(store, "east") | encryption
    west.apply(replicas=1, version="3.5", standby=standby, auth={"enabled": True})
    west.wait_condition("StandbyReady", "False", "WrongVersion", "3.6")
    west.patch(version="3.6").wait_condition("StandbyReady", "False", "WrongKey")
    there.apply_secret("keys", key)
    west.wait_condition("Ready", reason="Standby")
    west.patch(standby=None).wait_condition("Degraded", reason="StandbyRemoved")
    west.patch(standby=standby).wait_condition("Ready", reason="Standby")

    east.patch(replicas=0).wait_condition("Ready", "False", "Hibernated")
    east.namespace.wait_absent("pods", east.selector)
    store.stop()
    assert "keep the source stopped" in command(west, "promote", "demo", "--force", "--yes")
    west.wait_condition("Degraded", reason="SourceNotTold")
    store.start()
    west.wait_condition("Degraded", "False")
    east.patch(replicas=1).wait_condition("QuorumReached", "False", "HandedOver")


def test_either_store_may_be_down_and_a_recovery_takes_the_one_that_reaches_further(
    cluster, namespace, store, tmp_path
):
    (tmp_path / "second").mkdir()
    second = Store(tmp_path / "second").start()
    try:
        namespace.apply_secret("second", second.credentials())
        mirror = {"url": second.url("mirror"), "secretRef": {"name": "second"}}
        wait_backed_up(cluster.apply(replicas=1, backup=store.backup(namespace, mirror=mirror)))
        cluster.wait_condition(MIRROR)
        etcd = cluster.etcd()

        store.stop()
        etcd.put("only-in-the-mirror", "1")
        revision, pairs = keyspace(etcd)
        cluster.wait_condition(DELTA, "False")
        status = cluster.wait(lambda status: status["backup"]["mirror"]["restorable"]["to"]["revision"] == revision)
        assert status["backup"]["mirror"].get("lagRevisions", 0) == 0
        assert cluster.condition(MIRROR)["status"] == "True"

        lose_disks(cluster, ["demo-0"])
        cluster.wait_condition("Degraded", message="may hold later writes")
        store.start()
        assert "from the mirror" in wait_epoch(cluster, 2)["message"]
        assert keyspace(etcd)[1] == pairs

        wait_backed_up(cluster)
        cluster.wait_condition(MIRROR)
        second.stop()
        etcd.put("only-in-the-backup", "1")
        cluster.wait_condition("Degraded", reason="MirrorFailing")
        assert cluster.run_task(snapshot={})["revision"] == keyspace(etcd)[0]
    finally:
        second.stop()

"""A database that is full or wasteful, and volumes that change."""

import itertools

import pytest
from harness import consistently, eventually
from harness.checks import assert_left_alone, keeping_quorum, uids, wait_replaced, wait_whole
from harness.damage import MEBIBYTE, fill
from harness.specs import closed_window, open_window, pods


def sizes(etcd):
    return [each["Status"]["dbSize"] for each in etcd.json("endpoint", "status")]


def fill_for_good(cluster):
    """Fills with live keys, again if the operator could still free a little."""
    etcd, keys = cluster.etcd(), (f"live/{number}" for number in range(200))

    def stays_full():
        assert fill(etcd, keys)
        return cluster.condition("Degraded")["status"] == "True"

    eventually(stays_full, "the operator to give up", interval=2)


def test_nospace_is_cleared_where_history_fills_the_quota_and_explained_where_data_does(cluster):
    ids = wait_whole(cluster.apply(etcd={"quota": "12Mi"}))
    etcd, processes = cluster.etcd(*ids), cluster.processes()
    with cluster.writing() as writer:
        assert fill(etcd, itertools.repeat("rewritten", 200))
        writer.wait_for_write(timeout=120)
        eventually(lambda: not etcd.alarms() and max(sizes(etcd)) < 6 * MEBIBYTE, "the space to be freed")
        cluster.wait_ready()

        fill_for_good(cluster)
        cluster.wait_condition("Degraded", message="quota. The largest prefixes: live/ ")
        for kind, status in (("Writable", "False"), ("QuorumReached", "True"), ("AllMembersAlive", "True")):
            cluster.wait_condition(kind, status, timeout=30)
        assert_left_alone(cluster, processes)
        assert etcd.serves()

        assert wait_whole(cluster.patch(etcd={"quota": "64Mi"})) == ids
    assert etcd.alarms() == []


@pytest.mark.soak
def test_an_alarm_does_not_outlive_the_member_that_raised_it(cluster):
    ids = wait_whole(cluster.apply(etcd={"quota": "12Mi"}))
    with cluster.writing():
        fill_for_good(cluster)
        raised_by = {f"{alarm['memberID']:x}" for alarm in cluster.etcd().alarms()}
        victim = next(name for name in ids if ids[name] in raised_by)
        cluster.lose_disk(victim)
        cluster.wait(lambda status: {"name": victim} not in status["memberRefs"], "the member to leave")
        wait_replaced(cluster.patch(etcd={"quota": "64Mi"}), victim)
    assert cluster.etcd().alarms() == []


def test_waste_is_defragmented_when_the_window_opens(cluster):
    ids = wait_whole(cluster.apply(etcd={"quota": "64Mi"}, maintenance=closed_window()))
    etcd, processes = cluster.etcd(*ids), cluster.processes()
    assert not fill(etcd, itertools.repeat("rewritten", 24))
    etcd.ctl("compact", "--physical", "--command-timeout=60s", etcd.json("get", "any")["header"]["revision"])
    with cluster.writing(), keeping_quorum(cluster):
        consistently(lambda: min(sizes(etcd)) > 10 * MEBIBYTE, "that the window is respected", duration=8)
        cluster.patch(maintenance=open_window())
        eventually(lambda: max(sizes(etcd)) < 2 * MEBIBYTE, "every member to be defragmented")
    eventually(lambda: all(member["status"]["lastDefragmentation"] for member in cluster.members().values()))
    assert cluster.processes() == processes


@pytest.mark.parametrize("replicas", [1, pytest.param(3, marks=pytest.mark.soak)])
def test_volumes_grow_in_place_where_they_can_and_otherwise_members_are_replaced(cluster, replicas):
    def volumes():
        claims = cluster.claims().values()
        return {(claim["spec"]["storageClassName"], claim["status"]["capacity"]["storage"]) for claim in claims}

    ids = wait_whole(cluster.apply(replicas=replicas, hosts=pods(storage={"size": "1Gi"})))
    claims, hosts, processes = uids(cluster.claims()), uids(cluster.pods()), cluster.processes()
    with cluster.writing(), keeping_quorum(cluster):
        cluster.patch(hosts=pods(storage={"size": "2Gi"})).wait_ready()
        eventually(lambda: volumes() == {("standard", "2Gi")}, "the volumes to grow")
        assert (uids(cluster.claims()), uids(cluster.pods())) == (claims, hosts)
        quotas = {int(etcd.flags["quota-backend-bytes"]) // MEBIBYTE for etcd in cluster.processes().values()}
        assert cluster.processes() == processes if replicas == 1 else quotas == {2048 // 3}

        # A smaller size, another class, and a larger size in a class that cannot expand.
        for class_name, size in (("standard", "1Gi"), ("fixed", "1Gi"), ("fixed", "2Gi")):
            cluster.patch(hosts=pods(storage={"className": class_name, "size": size}))
            old, ids = ids, wait_whole(cluster, timeout=300)
            assert old.keys().isdisjoint(ids)
            assert volumes() == {(class_name, size)}

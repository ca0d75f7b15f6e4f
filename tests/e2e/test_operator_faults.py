"""The operator killed in the middle of its work."""

import random
import time

import pytest
from harness import Cluster
from harness.checks import keeping_quorum, peer_schemes, wait_restarted_once, wait_whole
from harness.specs import DISABLED, MANAGED, flags

pytestmark = pytest.mark.exclusive


def wait_begun(cluster, task):
    cluster.namespace.wait("etcdtask", task, lambda task: task["status"]["state"] != "Pending", "the task to begin")


def test_creation_that_is_interrupted_at_any_stage_gives_exactly_one_cluster(make_namespace, operator):
    # Creation is too quick to aim a kill at, so a quota stops each cluster at another stage.
    stages = {"secrets": 2, "etcdmembers.quorate.dev": 1, "persistentvolumeclaims": 1, "pods": 2}
    clusters = [Cluster(make_namespace(), "demo") for _ in stages]
    for cluster, stage in zip(clusters, stages.items(), strict=True):
        cluster.namespace.limit(*stage)
        cluster.apply()
    for cluster in clusters:
        cluster.wait(lambda status: "exceeded quota" in str(status["lastErrors"]), "creation to be stopped")

    operator.kill_leader()
    for cluster in clusters:
        cluster.namespace.kubectl("delete", "resourcequota", "limit")
    for cluster in clusters:
        assert len(wait_whole(cluster)) == 3
        assert cluster.status()["epoch"] == 1


def test_a_lone_member_is_restarted_once_for_peer_tls_though_the_operator_dies(cluster, namespace, operator):
    first = wait_whole(cluster.apply(replicas=1, tls={"peer": DISABLED}))
    starts, leader = cluster.starts(), operator.leader()
    with cluster.writing():
        cluster.patch(replicas=3, tls={"peer": MANAGED})
        namespace.wait("etcdmember", "demo-0", lambda member: member["spec"]["peerTLS"], "the intent to be written")
        operator.kill_leader(leader)

        namespace.wait("etcdmember", "demo-1", lambda member: True, "a second member")
        operator.kill_leader()
        assert wait_whole(cluster).items() > first.items()
    assert peer_schemes(cluster) == {"https"}
    wait_restarted_once(cluster, starts)


@pytest.mark.soak
def test_a_running_task_and_a_waiting_one_outlive_the_operator(cluster, operator):
    wait_whole(cluster.apply())
    starts, leader = cluster.starts(), operator.leader()
    with cluster.writing(), keeping_quorum(cluster):
        tasks = [cluster.start_task(restart={}), cluster.start_task(defragment={})]
        wait_begun(cluster, tasks[0])
        operator.kill_leader(leader)
        for task in tasks:
            cluster.wait_task(task)
    wait_restarted_once(cluster, starts)


@pytest.mark.soak
def test_a_replacement_and_a_rotation_outlive_the_operator(cluster, operator):
    wait_whole(cluster.apply())
    old_authority = cluster.status()["internal"]["peerAuthority"]
    with cluster.writing(), keeping_quorum(cluster):
        for request in ({"replaceMember": {"member": "demo-0"}}, {"rotateCA": {"side": "Peer"}}):
            leader = operator.leader()
            task = cluster.start_task(**request)
            wait_begun(cluster, task)
            operator.kill_leader(leader)
            cluster.wait_task(task, timeout=300)
        assert set(wait_whole(cluster)) == {"demo-1", "demo-2", "demo-3"}
    assert cluster.status()["internal"]["peerAuthority"] != old_authority


@pytest.mark.soak
@pytest.mark.parametrize("seed", range(5))
def test_a_clusters_life_goes_on_through_kills_at_random_moments(cluster, operator, seed):
    moments = random.Random(seed)

    def despite_a_kill(action, within):
        leader = operator.leader()
        action()
        time.sleep(moments.uniform(0, within))
        operator.kill_leader(leader)
        return wait_whole(cluster, timeout=300)

    despite_a_kill(lambda: cluster.apply(replicas=1, tls={"peer": DISABLED}), within=4)
    starts = cluster.starts()
    with cluster.writing():
        ids = despite_a_kill(lambda: cluster.patch(replicas=3, tls={"peer": MANAGED}), within=4)
        wait_restarted_once(cluster, starts)

        starts = cluster.starts()
        assert despite_a_kill(lambda: cluster.patch(etcd=flags({"snapshot-count": "5000"})), within=5) == ids
        wait_restarted_once(cluster, starts)

        assert "demo-1" not in despite_a_kill(lambda: cluster.lose_disk("demo-1"), within=8)
        assert len(despite_a_kill(lambda: cluster.patch(replicas=1), within=5)) == 1

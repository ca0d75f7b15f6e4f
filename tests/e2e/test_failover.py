"""Keeping clients and leadership away from members that are dead, slow or about to stop."""

import pytest
from harness import eventually, refusal
from harness.backups import command
from harness.checks import wait_whole
from harness.failover import behind_service, crawling, dialling, exclusions, lead_from
from harness.faults import members_away_from
from harness.specs import flags


# Beside other tests, members are sometimes slow without being made so.
@pytest.mark.exclusive
def test_leadership_moves_on_request_and_off_a_crawling_member(cluster):
    members = set(wait_whole(cluster.apply()))
    first = cluster.status()["leader"]
    assert "leads" in command(cluster, "move-leader", "demo")
    cluster.wait(lambda status: status.get("leader") in members - {first}, "another leader")
    assert "demo-7" in refusal(command, cluster, "move-leader", "demo", "demo-7")

    cluster.run_task(moveLeader={"to": first})
    with cluster.writing(), crawling(cluster.processes()[first]):
        cluster.wait(lambda status: status.get("leader") in members - {first}, "a quicker leader")
        eventually(lambda: exclusions(cluster) == {first: "slow"} and behind_service(cluster) == members - {first})
        warning = f"{first} is kept from leading and out of the client Service, since its etcd answers in"
        cluster.wait(lambda status: any(warning in each for each in status.get("warnings", [])), "a warning")
        assert "is slow" in cluster.run_task("Failed", moveLeader={"to": first})["message"]


@pytest.mark.soak
def test_a_member_that_stays_slow_is_replaced(cluster):
    members = set(wait_whole(cluster.apply(recovery={"replaceAfter": "20s"})))
    slow = cluster.followers()[0]
    with cluster.writing():
        with crawling(cluster.processes()[slow]):
            cluster.namespace.wait(
                "etcdmember", slow, lambda it: "slow for 20s" in it["status"]["message"], timeout=120
            )
        assert members - set(wait_whole(cluster)) == {slow}
    assert behind_service(cluster) == set(cluster.members())


@pytest.mark.soak
@pytest.mark.exclusive
def test_no_new_connection_fails_in_a_roll(cluster):
    members = set(wait_whole(cluster.apply()))
    eventually(lambda: behind_service(cluster) == members)
    with dialling(cluster) as failures:
        cluster.patch(etcd=flags({"snapshot-count": "5000"})).wait_ready()
    assert not failures
    assert not exclusions(cluster)


@pytest.mark.exclusive
@pytest.mark.parametrize("with_operator", [True, pytest.param(False, marks=pytest.mark.soak)])
def test_a_dead_leader_leaves_the_service_before_kubernetes_knows(cluster, operator, nodes, with_operator):
    members = set(wait_whole(cluster.apply()))
    leader = operator.leader()
    node = leader["spec"]["nodeName"] if with_operator else members_away_from(cluster, operator).popitem()[1]
    assert {pod["spec"]["nodeName"] for pod in operator.pods()} != {node}, "a replica must outlive the node"
    victim = lead_from(cluster, node)
    with cluster.writing():
        nodes.cut(node)
        # Only a Pod that is still ready gets the label.
        eventually(lambda: exclusions(cluster) == {victim: "unreachable"})
        eventually(lambda: behind_service(cluster) == members - {victim})
        nodes.join(node)
        eventually(lambda: not exclusions(cluster) and behind_service(cluster) == members, timeout=120)

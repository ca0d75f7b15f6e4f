"""Changing the number of members."""

from urllib.parse import urlsplit

import pytest
from harness import eventually
from harness.checks import assert_joined_as_learner, keeping_quorum, uids, wait_whole
from harness.specs import pods

# From 1, this has each size directly before each other size.
TOUR = [3, 5, 7, 0, 3, 7, 1, 5, 0, 5, 1, 7, 3, 0, 7, 5, 3, 1, 0, 1]


def scale(cluster, replicas):
    cluster.namespace.kubectl("scale", "etcdcluster", cluster.name, f"--replicas={replicas}")
    if replicas:
        return wait_whole(cluster, timeout=300)
    cluster.wait_condition("Ready", "False", reason="Hibernated")
    cluster.namespace.wait_absent("pods")
    return {}


def wait_learner(cluster):
    etcd = cluster.etcd()
    return eventually(lambda: [each for each in etcd.members() if each.get("isLearner")], "a learner")[0]


def test_a_cluster_grows_through_learners_and_shrinks_again(cluster):
    first = wait_whole(cluster.apply(replicas=1))
    with cluster.writing(), keeping_quorum(cluster):
        five = scale(cluster, 5)
        assert five["demo-0"] == first["demo-0"]
        log = cluster.logs("demo-0")
        for name in five.keys() - first.keys():
            assert_joined_as_learner(log, five[name])

        three = scale(cluster, 3)
        assert three.items() < five.items()
        assert scale(cluster, 1).items() < three.items()
    assert len(cluster.claims()) == 1


def test_a_hibernated_cluster_keeps_its_data_and_wakes_at_any_size(cluster):
    ids = wait_whole(cluster.apply())
    claims = uids(cluster.claims())
    with cluster.writing():
        scale(cluster, 0)
        assert uids(cluster.claims()) == claims
        assert scale(cluster, 1).items() < ids.items()


@pytest.mark.soak
def test_a_learner_that_never_starts_is_removed_and_explained(cluster, namespace):
    # Right in the first member's Pod. In any other, it hides the only member that there is to join.
    aliases = [{"ip": "127.0.0.1", "hostnames": [cluster.host_of("demo-0")]}]
    wait_whole(cluster.apply(replicas=1, hosts=pods(template={"spec": {"hostAliases": aliases}})))
    etcd = cluster.etcd()
    with cluster.writing():
        cluster.patch(replicas=3, recovery={"startTimeout": "30s"})
        learner = wait_learner(cluster)
        name = urlsplit(learner["peerURLs"][0]).hostname.split(".")[0]
        slices = namespace.list("endpointslices", "kubernetes.io/service-name=demo-client")
        behind = [each for part in slices for each in part["endpoints"] if each["conditions"]["ready"]]
        assert [each["targetRef"]["name"] for each in behind] == ["demo-0"]

        status = cluster.wait(
            lambda status: status["internal"]["failedJoin"]["member"] == name, "the join to be given up"
        )
        assert status["internal"]["failedJoin"]["cause"]
        cluster.wait(lambda status: name in str(status["conditions"]), "a condition to name the member")
        eventually(lambda: learner["ID"] not in [each["ID"] for each in etcd.members()], "the learner's removal")

        assert name not in wait_whole(cluster.patch(hosts=None), timeout=300)


@pytest.mark.soak
def test_a_new_member_that_gets_no_pod_is_explained_and_blocks_nothing(cluster, namespace):
    ids = wait_whole(cluster.apply())
    namespace.limit("pods", 3)
    with cluster.writing(), keeping_quorum(cluster):
        cluster.patch(replicas=5, recovery={"startTimeout": "20s"})
        cluster.wait(lambda status: "exceeded quota" in str(status), "the reason in status")
        assert wait_whole(cluster.patch(replicas=3)) == ids


@pytest.mark.soak
def test_a_change_of_mind_in_the_middle_of_growing_is_followed(cluster):
    wait_whole(cluster.apply())
    with cluster.writing(), keeping_quorum(cluster):
        cluster.patch(replicas=7).wait(lambda status: status["voters"] > 3, "a fourth voter")
        assert len(scale(cluster, 1)) == 1


@pytest.mark.soak
def test_every_size_leads_to_every_other(cluster):
    wait_whole(cluster.apply(replicas=1))
    cluster_id = cluster.status()["clusterID"]
    with cluster.writing() as writer:
        for replicas in TOUR:
            if scale(cluster, replicas):
                writer.wait_for_write()
                assert cluster.status()["clusterID"] == cluster_id

"""A new release of the operator, and the agents that follow it."""

import itertools

import pytest
from harness import Cluster, eventually
from harness.checks import assert_left_alone, keeping_quorum, wait_whole
from harness.releases import NEWEST_3_5, OLD_3_5
from harness.specs import closed_window, open_window

pytestmark = pytest.mark.exclusive


def agent_images(cluster):
    return {container["image"] for pod in cluster.pods().values() for container in pod["spec"]["initContainers"]}


def assert_took_turns(audit):
    deleted = [write.name for write in audit.writes() if (write.verb, write.resource) == ("delete", "pods")]
    turns = [name for name, _ in itertools.groupby(pod.rsplit("-", 1)[0] for pod in deleted)]
    assert sorted(turns) == ["blue", "red"], f"the clusters' rolls overlapped: {deleted}"


def test_an_upgrade_restarts_no_etcd_and_agents_follow_in_their_windows_one_cluster_at_a_time(
    namespace, operator, nodes
):
    red, blue = (Cluster(namespace, name).apply(maintenance=closed_window()) for name in ("red", "blue"))
    ids = {cluster: wait_whole(cluster) for cluster in (red, blue)}
    processes = {cluster: cluster.processes() for cluster in ids}
    old_image, version = operator.image(), red.status()["version"]
    new_image = old_image.rsplit(":", 1)[0] + ":next"
    nodes.tag_image(old_image, new_image)

    with red.writing(), blue.writing(), keeping_quorum(red), keeping_quorum(blue):
        audit = operator.audit(namespace)
        operator.upgrade("image.tag=next", f"etcd.defaultVersion={OLD_3_5}", "rollout.maxConcurrentClusters=1")
        eventually(lambda: {pod["spec"]["containers"][0]["image"] for pod in operator.pods()} == {new_image})
        for cluster in ids:
            # Only the new operator can answer this edit.
            cluster.patch(deletionPolicy="Delete").wait_ready()
            assert_left_alone(cluster, processes[cluster], duration=3)
            assert agent_images(cluster) == {old_image}

        for cluster in ids:
            cluster.patch(maintenance=open_window())
        for cluster in ids:
            cluster.wait(
                lambda status: status["internal"]["lastKnownGood"]["agentImage"] == new_image, "the new agent", 300
            )
            assert wait_whole(cluster) == ids[cluster]
            assert agent_images(cluster) == {new_image}
            assert cluster.etcd(*ids[cluster]).versions() == {version}
    assert_took_turns(audit)


@pytest.mark.soak
def test_one_change_of_the_chart_patches_a_fleet_one_cluster_at_a_time(namespace, operator):
    operator.upgrade(f"etcd.newestReleases={{{OLD_3_5}}}")
    red, blue = fleet = [Cluster(namespace, name).apply(version="3.5") for name in ("red", "blue")]
    ids = {cluster: wait_whole(cluster) for cluster in fleet}
    assert red.etcd(*ids[red]).versions() == {OLD_3_5}

    with red.writing(), blue.writing(), keeping_quorum(red), keeping_quorum(blue):
        audit = operator.audit(namespace)
        operator.upgrade(f"etcd.newestReleases={{{NEWEST_3_5}}}")
        for cluster in fleet:
            cluster.wait(lambda status: status["version"] == NEWEST_3_5, "the patch", 300)
            assert wait_whole(cluster) == ids[cluster]
            assert cluster.etcd(*ids[cluster]).versions() == {NEWEST_3_5}
    assert_took_turns(audit)

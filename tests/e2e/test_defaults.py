"""What a cluster has when its spec says nothing, and the specs that would cost it service."""

import json
import os
import signal

import pytest
from harness import eventually, refusal
from harness.backups import command, wait_backed_up
from harness.checks import assert_left_alone, wait_whole
from harness.damage import fill
from harness.processes import processes_of
from harness.specs import flags, pods

MEBIBYTE = 2**20


def planned(cluster, tmp_path, **spec):
    """Returns what `quorate plan` prints as it refuses."""
    (tmp_path / "wanted.json").write_text(json.dumps(cluster.manifest(**spec)))
    return refusal(command, cluster, "plan", "-f", tmp_path / "wanted.json")


def test_pods_have_requests_and_priority_and_come_back_while_paused(cluster, namespace):
    ids = wait_whole(cluster.apply())
    for pod in cluster.pods().values():
        assert (pod["status"]["qosClass"], pod["spec"]["priority"]) == ("Burstable", 10**6)
    cluster.wait_condition("FaultTolerant")
    cluster.patch(paused=True, etcd=flags({"snapshot-count": "7"})).wait_condition("Progressing", "False", "Paused")
    namespace.kubectl("delete", "pod", *cluster.followers())
    eventually(cluster.etcd(*cluster.followers()).serves, "the Pods to return")
    assert not any("snapshot-count" in etcd.flags for etcd in cluster.processes().values())
    assert wait_whole(cluster.patch(paused=False, etcd=None)) == ids


def test_a_spec_that_would_stop_writes_or_be_dropped_is_refused_by_name(cluster, tmp_path):
    storage = {"size": "96Mi"}
    wait_whole(cluster.apply(replicas=1, hosts=pods(storage=storage)))
    processes = cluster.processes()
    assert processes["demo-0"].flags["quota-backend-bytes"] == str(32 * MEBIBYTE)
    assert not fill(cluster.etcd(), (f"key{number}" for number in range(10)))
    eventually(lambda: cluster.members()["demo-0"]["status"]["dbSize"] > 4 * MEBIBYTE)

    for spec, reason, cause in [
        ({"etcd": {"quota": "4Mi"}}, "QuotaRefused", "writes would stop"),
        ({"etcd": {"quota": "96Mi"}}, "QuotaRefused", "would be full"),
        (
            {"hosts": pods(storage=storage, resources={"limit": {"memory": "1Gi"}})},
            "InvalidTemplate",
            "resources.limit",
        ),
        ({"hosts": pods(storage=storage, template={"spec": {"nodeSelectr": {}}})}, "InvalidTemplate", "nodeSelectr"),
    ]:
        whole = {"replicas": 1, "hosts": pods(storage=storage)} | spec
        assert cause in planned(cluster, tmp_path, **whole)
        cluster.apply(**whole).wait_condition("Degraded", reason=reason, message=cause)
        assert_left_alone(cluster, processes, duration=1)
    told = planned(
        cluster,
        tmp_path,
        replicas=1,
        hosts=pods(storage={"className": "absent"}),
        backup={"url": "s3://b/p", "secretRef": {"name": "missing"}},
    )
    assert "the StorageClass absent does not exist" in told and "the Secret missing does not exist" in told


def test_a_flag_that_breaks_the_client_port_of_a_lone_member_is_taken_back(cluster):
    ids = wait_whole(cluster.apply(replicas=1))
    etcd = cluster.etcd()
    cluster.patch(etcd=flags({"client-crl-file": "/absent"})).wait_condition("Writable", "False", "ClientPortBroken")
    cluster.wait_condition("Degraded", reason="ChangeRejected", message="client port")
    eventually(etcd.serves)
    assert wait_whole(cluster.patch(etcd=None)) == ids


def test_members_that_run_out_of_memory_say_so_and_get_a_higher_limit_at_once(cluster):
    def limited(memory):
        return pods(resources={"requests": {"memory": "16Mi"}, "limits": {"memory": memory}})

    cluster.apply(hosts=limited("20Mi")).wait_condition(
        "Degraded", reason="MemberCrashing", message="ran out of memory"
    )
    assert set(wait_whole(cluster.patch(hosts=limited("512Mi")), timeout=90)) == {"demo-0", "demo-1", "demo-2"}


def test_workers_are_not_placed_as_members_and_a_killed_capture_costs_its_member_nothing(cluster, namespace, store):
    apart = {
        "topologyKey": "topology.kubernetes.io/zone",
        "labelSelector": {"matchLabels": {"app.kubernetes.io/instance": "demo"}},
    }
    spec = {
        "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [apart]}},
        "containers": [{"name": "backup", "resources": {"limits": {"memory": "64Mi"}}}],
    }
    wait_backed_up(cluster.apply(hosts=pods(template={"spec": spec}), backup=store.backup(namespace, deltaPeriod="1h")))
    cluster.run_task(verifyBackup={})

    leader = cluster.status()["leader"]
    # As the kernel would, at the memory limit.
    os.kill(processes_of(cluster.pods()[leader], "backup")[-1].pid, signal.SIGKILL)
    eventually(lambda: "raise the memory limit" in namespace.kubectl("logs", leader, "-c", "backup"))
    cluster.etcd().put("after", "it")
    cluster.run_task(snapshot={})
    assert {each["restartCount"] for each in cluster.pods()[leader]["status"]["containerStatuses"]} == {0}
    assert cluster.condition("Ready")["status"] == "True"


@pytest.mark.exclusive
def test_members_that_share_a_node_are_told_of_and_moved_apart_once_there_is_room(cluster, nodes):
    nodes.cordon("node3")
    wait_whole(cluster.apply())
    cluster.wait_condition("FaultTolerant", "False", "SharedNode", "would cost quorum: it has demo-")
    with cluster.writing():
        nodes.uncordon("node3")
        cluster.wait_condition("FaultTolerant")
        ids = wait_whole(cluster)
    assert sorted(map(cluster.node_of, ids)) == ["node1", "node2", "node3"]
    assert "found no room" not in cluster.namespace.kubectl("get", "events")

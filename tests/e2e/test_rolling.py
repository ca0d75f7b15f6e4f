"""Changes that roll over the members, and what happens when one breaks the first."""

import pytest
from harness import eventually
from harness.certificates import is_trusted, served_certificate
from harness.checks import assert_left_alone, keeping_quorum, uids, wait_restarted_once, wait_whole
from harness.damage import lock_database
from harness.etcd import CLIENT_PORT
from harness.hosts import on_every_host, on_every_host_and_always_on_nodes
from harness.specs import flags, pods

# So that a stall of the machine elects nobody, and only Quorate moves the leader.
PATIENT = {"election-timeout": "4000", "heartbeat-interval": "200"}


def memory(amount):
    return pods(resources={"requests": {"memory": amount}})


def flag_values(cluster, name):
    return {etcd.flags.get(name) for etcd in cluster.processes().values()}


def lasting_flags(etcd):
    return {name: value for name, value in etcd.flags.items() if not name.startswith("initial-cluster")}


def wait_taken_back(cluster, complaint, before):
    """Expects that one member was tried and serves again, and that those in `before` were otherwise left alone."""
    cluster.wait_condition("Degraded", message=complaint)
    tried = cluster.status()["internal"]["rejectedChange"]["member"]
    eventually(cluster.etcd(tried).serves, f"{tried} to serve again")
    cluster.wait_condition("AllMembersAlive")
    after = cluster.processes()
    assert {name for name in before if after[name] != before[name]} == {tried}
    assert lasting_flags(after[tried]) == lasting_flags(before[tried])
    assert_left_alone(cluster, after)
    assert cluster.condition("Ready")["status"] == "False"


def test_each_change_rolls_by_the_least_disruptive_means(cluster, namespace):
    ids = wait_whole(cluster.apply(etcd=flags(PATIENT), hosts=memory("64Mi")))
    leader, starts, first_pods = cluster.status()["leader"], cluster.starts(), uids(cluster.pods())
    with cluster.writing(), keeping_quorum(cluster):
        cluster.patch(etcd=flags({"snapshot-count": "5000"})).wait_ready()
        processes = cluster.processes()
        assert flag_values(cluster, "snapshot-count") == {"5000"}
        if max(processes, key=processes.get) != leader:
            # The tests beside this one can make the leader slow, and then it stops leading before its turn.
            relief = f"moving leadership from {leader}, which is slow"
            assert any(each.startswith(relief) for each in cluster.events()), "the leader was not restarted last"
        wait_restarted_once(cluster, starts)

        cluster.patch(hosts=memory("96Mi")).wait_ready()
        requests = {pod["spec"]["containers"][0]["resources"]["requests"]["memory"] for pod in cluster.pods().values()}
        assert requests == {"96Mi"}

        cluster.patch(tls={"client": {"extraSANs": ["etcd.example.test"]}}).wait_ready()
        authority = namespace.secret("demo-client-tls")["ca.crt"]
        for member in ids:
            assert is_trusted(served_certificate(cluster.host_of(member), CLIENT_PORT), authority, "etcd.example.test")
        assert (cluster.processes(), uids(cluster.pods())) == (processes, first_pods)

        container = {"name": "etcd", "env": [{"name": "GOGC", "value": "90"}]}
        template = {"metadata": {"labels": {"team": "storage"}}, "spec": {"containers": [container]}}
        assert wait_whole(cluster.patch(hosts=pods(template=template))) == ids
    for name, pod in cluster.pods().items():
        assert pod["metadata"]["uid"] != first_pods[name]
        assert pod["metadata"]["labels"]["team"] == "storage"
        assert container["env"][0] in pod["spec"]["containers"][0]["env"]


def test_a_roll_takes_no_healthy_member_down_while_another_is_sick(cluster):
    ids = wait_whole(cluster.apply(recovery={"policy": "Manual"}))
    healthy = cluster.processes("demo-1", "demo-2")
    with cluster.writing():
        unlock = lock_database(cluster.data_of("demo-0"))
        cluster.crash("demo-0")
        cluster.namespace.wait("etcdmember", "demo-0", lambda member: member["status"]["state"] == "Crashing")

        cluster.patch(etcd=flags({"snapshot-count": "5000"})).wait_condition("Progressing", message="demo-0")
        assert_left_alone(cluster, healthy)
        unlock()
        assert wait_whole(cluster) == ids
    assert flag_values(cluster, "snapshot-count") == {"5000"}


@on_every_host_and_always_on_nodes
def test_a_flag_that_breaks_the_first_member_goes_no_further_and_a_correction_resumes(cluster):
    ids = wait_whole(cluster.apply())
    before = cluster.processes()
    with cluster.writing(), keeping_quorum(cluster):
        cluster.patch(etcd=flags({"snapshot-cuont": "5000"}))
        wait_taken_back(cluster, "flag provided but not defined", before)
        assert cluster.status()["internal"]["lastKnownGood"]["generation"] == 1
        assert cluster.get()["spec"]["etcd"] == flags({"snapshot-cuont": "5000"})

        assert wait_whole(cluster.patch(etcd=flags({"snapshot-cuont": None, "snapshot-count": "5000"}))) == ids
    assert flag_values(cluster, "snapshot-count") == {"5000"}
    assert cluster.status()["internal"]["lastKnownGood"]["generation"] == 3
    assert cluster.condition("Degraded")["status"] == "False"


@pytest.mark.soak
@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"hosts": pods(template={"spec": {"nodeSelector": {"no-such": "label"}}})}, "didn't match"),
        ({"version": "3.6.99"}, "3.6.99"),
    ],
    ids=["unschedulable template", "release with no image"],
)
def test_a_pod_that_cannot_start_is_taken_back(cluster, change, complaint):
    no_pulls = {"spec": {"containers": [{"name": "etcd", "imagePullPolicy": "Never"}]}}
    ids = wait_whole(cluster.apply(hosts=pods(template=no_pulls)))
    before, version = cluster.processes(), cluster.status()["version"]
    with cluster.writing(), keeping_quorum(cluster):
        cluster.patch(recovery={"startTimeout": "30s"}, **change)
        wait_taken_back(cluster, complaint, before)
        assert cluster.status()["version"] == version
        cluster.patch(version=None, hosts=pods(template={"spec": {"nodeSelector": None}}))
        assert wait_whole(cluster) == ids


@pytest.mark.soak
@on_every_host
def test_a_lone_member_that_a_flag_breaks_serves_again(cluster):
    wait_whole(cluster.apply(replicas=1))
    before = cluster.processes()
    with cluster.writing():
        cluster.patch(etcd=flags({"snapshot-count": "many"}))
        wait_taken_back(cluster, "invalid value", before)

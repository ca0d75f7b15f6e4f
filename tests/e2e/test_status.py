"""What status and the logs tell of a cluster that is well, paused, or unable to start."""

import json

from harness import Authority, Cluster, consistently, quorate
from harness.checks import assert_left_alone, wait_quiet, wait_whole
from harness.specs import flags, pods, provided

WELL = {
    "Ready": "True",
    "QuorumReached": "True",
    "Writable": "True",
    "AllMembersAlive": "True",
    "FaultTolerant": "True",
    "DataVolumesReady": "True",
    "CertificatesValid": "True",
    "Progressing": "False",
    "Degraded": "False",
}


def test_the_command_line_shows_a_cluster_and_lists_the_worst_first(namespace):
    def status(*words):
        return quorate("status", *words, "-n", namespace.name)

    assert "no EtcdCluster" in status()
    well = Cluster(namespace, "a-well").apply(replicas=1)
    Cluster(namespace, "b-broken").apply(tls={"client": provided("absent")}).wait_condition("Degraded")
    wait_whole(well)
    rows = [line.split()[:4] for line in status().splitlines()[1:]]
    assert rows == [[namespace.name, "b-broken", "Degraded", "0/3"], [namespace.name, "a-well", "Ready", "1/1"]]
    assert f"{namespace.name} " in quorate("status", "-A")
    assert "Leader  Serving" in status("a-well")
    assert "the Secret absent" in status("b-broken")
    assert json.loads(status("a-well", "-o", "json"))["members"][0]["status"]["role"] == "Leader"


def test_an_idle_cluster_is_described_as_etcd_sees_it_and_costs_no_api_writes(cluster, namespace, operator):
    ids = wait_whole(cluster.apply())
    wait_quiet(operator, cluster)

    status, members = cluster.status(), cluster.members()
    answer = cluster.etcd().json("endpoint", "status")[0]["Status"]
    assert {each["type"]: each["status"] for each in status["conditions"]} == WELL
    assert ids[status["leader"]] == f"{answer['leader']:x}"
    assert status["version"] == answer["version"]
    assert status["internal"]["lastKnownGood"]["generation"] == 1
    assert status["lastOperation"]["state"] == "Succeeded"
    assert not status.get("lastErrors")
    for name, pod in cluster.pods().items():
        member = members[name]["status"]
        assert member["role"] == ("Leader" if name == status["leader"] else "Follower")
        assert (member["host"], member["version"]) == (pod["spec"]["nodeName"], answer["version"])
        assert member["transitions"][-1]["state"] == "Serving"

    heading, row = (line.split() for line in namespace.kubectl("get", "etcdclusters").splitlines())
    columns = dict(zip(heading, row, strict=True))
    assert (columns["READY"], columns["VOTERS"], columns["LEADER"]) == ("True", "3", status["leader"])
    assert namespace.kubectl("get", "events", "--field-selector=involvedObject.kind=EtcdCluster", "-o", "name")

    lines = [json.loads(line) for line in operator.logs().splitlines() if line.startswith("{")]
    of_the_run = [line for line in lines if line.get("runID") == status["lastOperation"]["runID"]]
    assert of_the_run
    assert all("demo" in line["cluster"] for line in of_the_run)


def test_a_paused_cluster_is_watched_but_not_touched(cluster, namespace, operator):
    ids = wait_whole(cluster.apply())
    victim = cluster.followers()[0]
    others = cluster.processes(*set(ids) - {victim})
    with cluster.writing():
        cluster.pause()
        audit = operator.audit(namespace)
        cluster.patch(etcd=flags({"snapshot-count": "5000"}))
        cluster.lose_disk(victim)
        cluster.wait_condition("AllMembersAlive", "False")
        assert_left_alone(cluster, others)
        assert {write.resource for write in audit.writes()} <= {"etcdclusters/status", "etcdmembers/status", "events"}

        assert victim not in wait_whole(cluster.patch(paused=False))
    assert {etcd.flags["snapshot-count"] for etcd in cluster.processes().values()} == {"5000"}


def test_broken_clusters_say_why_delay_no_other_and_start_once_mended(cluster, namespace, tmp_path):
    unbound = Cluster(namespace, "unbound").apply(replicas=1, hosts=pods(storage={"className": "absent"}))
    keyless = Cluster(namespace, "keyless").apply(replicas=1, tls={"client": provided("to-come")})
    assert "not found" in unbound.wait_condition("DataVolumesReady", "False", message="absent")["message"]
    keyless.wait_condition("CertificatesValid", "False", message="to-come")

    wait_whole(cluster.apply(replicas=1))
    assert [each.condition("Ready")["status"] for each in (unbound, keyless)] == ["False", "False"]

    unbound.patch(hosts=pods(storage={"className": "standard"}))
    namespace.apply_secret("to-come", Authority(tmp_path).issue_for(keyless))
    for mended in (unbound, keyless):
        wait_whole(mended)


def test_a_wrong_secret_is_named(cluster, namespace, tmp_path):
    authority, stranger = Authority(tmp_path), Authority(tmp_path, "stranger")
    good = authority.issue_for(cluster)
    wrong = {
        "without-key": {key: good[key] for key in ("ca.crt", "tls.crt")},
        "not-pem": good | {"tls.crt": "nonsense"},
        "another-key": good | {"tls.key": authority.issue_for(cluster)["tls.key"]},
        "another-ca": good | {"ca.crt": stranger.certificate},
        "other-names": authority.issue("demo", ["elsewhere.test"]),
        "expired": authority.issue_for(cluster, days=0),
    }
    for name, data in wrong.items():
        namespace.apply_secret(name, data)
        cluster.apply(replicas=1, tls={"client": provided(name)})
        cluster.wait_condition("CertificatesValid", "False", message=name, timeout=60)

    namespace.apply_secret("not-a-ca", good)
    cluster.apply(replicas=1, tls={"client": {"caSecretRef": {"name": "not-a-ca"}}})
    cluster.wait_condition("CertificatesValid", "False", message="not-a-ca", timeout=60)
    consistently(lambda: cluster.condition("Ready")["status"] == "False", duration=3)
    assert good["tls.key"].splitlines()[1] not in json.dumps([cluster.get(), namespace.list("events")])

"""From the last release of Quorate to this one. It reinstalls the operator, so it needs a lab of its own."""

import os
import secrets
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import ROOT, Cluster, CommandFailed, Writer, eventually, helm, kubectl, kubelab
from harness.backups import DELTA, FULL, keyspace, wait_stored
from harness.checks import keeping_quorum
from harness.operator import NAMESPACE
from harness.releases import DEFAULT, OLD_3_5
from harness.sources import start_stateful_set
from harness.specs import DISABLED, flags

pytestmark = [pytest.mark.exclusive, pytest.mark.soak, pytest.mark.last_release]


def apply_crds(tree):
    kubectl("apply", "--server-side", "--force-conflicts", "-f", tree / "deploy/chart/crds")


def install(tree, tag, *more):
    settings = f"image.repository=localhost/quorate,image.tag={tag},etcd.imageRepository=kubelab.local/etcd"
    helm("upgrade", "--install", "quorate", tree / "deploy/chart", "-n", NAMESPACE, "--wait", "--set", settings, *more)


def add_user(cluster, name):
    spec = {"cluster": cluster.name, "permissions": [{"prefix": ""}]}
    cluster.namespace.apply(
        {"apiVersion": "quorate.dev/v1", "kind": "EtcdUser", "metadata": {"name": name}, "spec": spec}
    )
    secret = f"{name}-etcd-user"
    eventually(lambda: cluster.etcd(tls=secret).put("by", name), "the user to be let in")
    return secret


class WriterUnderAuth(Writer):
    """etcd's gateway refuses a certificate with a name once auth is on."""

    def _put(self, key, value):
        try:
            return bool(self._etcd.put(key, value))
        except CommandFailed:
            return False


@contextmanager
def writing(etcd):
    with WriterUnderAuth(etcd, interval=0.3, follows_members=False) as writer:
        yield
        writer.wait_for_write()
    writer.verify()


def wait_backed_up(cluster):
    """By status alone, since only root may ask etcd about its members."""
    for kind in ("Ready", FULL, DELTA):
        cluster.wait_condition(kind)


@pytest.fixture(autouse=True)
def last_release():
    last = Path(os.environ["QUORATE_LAST_RELEASE"])
    # While an operator is there to take their finalizers off.
    kubectl("delete", "etcdclusters", "--all", "--all-namespaces")
    helm("uninstall", "quorate", "-n", NAMESPACE, "--wait")
    kubectl("delete", "-f", ROOT / "deploy/chart/crds")
    kubelab("load", last / "image.tar")
    apply_crds(last)
    install(last, last.name.removeprefix("release-"))


def apply_new_crds():
    """That ends every watch, so no watch may begin until it has taken effect."""
    apply_crds(ROOT)
    eventually(lambda: kubectl("explain", "etcdtask.spec.rotateUser"))


def assert_notes_kept(cluster, earlier):
    notes = cluster.status()["internal"]
    for field in ("nextOrdinal", "clientAuthority", "peerAuthority", "lastVoters"):
        assert notes.get(field) == earlier.get(field), f"{field} of {cluster.name}"


def test_a_restore_and_a_migration_under_way_are_finished_and_old_crds_cost_no_status(namespace, store):
    old = start_stateful_set(namespace, version=OLD_3_5)
    join = {"endpoints": [f"http://baseline-{number}.baseline.{namespace.name}.svc:2379" for number in range(3)]}
    moving = Cluster(namespace, "moving").apply(tls={"client": DISABLED, "peer": DISABLED}, bootstrap={"join": join})
    restoring = Cluster(namespace, "restoring").apply(backup=store.backup(namespace, "restoring"))
    wait_backed_up(restoring)
    restoring.etcd().put("before", "1")
    revision, pairs = wait_stored(restoring, restoring.etcd())
    restoring.etcd().put("after", "2")
    moving.wait_condition("Progressing", reason="SourceNotRetired")
    old.put("moved", "1")

    task = restoring.start_task(epoch=1, restore={"toRevision": revision})
    eventually(lambda: restoring.status()["restoration"]["task"] == task, "the restore to begin", interval=0.05)
    restoring.pause()
    before = {cluster: cluster.status() for cluster in (moving, restoring)}
    assert before[restoring]["restoration"]["state"] in ("Saving", "Preparing", "Fencing")

    install(ROOT, "dev", "--set", "crds.upgrade=false")
    eventually(lambda: "the CRDs are older than the operator" in namespace.kubectl("get", "events"))
    assert restoring.status()["lastKnownGood"] == before[restoring]["lastKnownGood"]
    apply_new_crds()
    for cluster, earlier in before.items():
        cluster.wait(lambda status: "internal" in status, "the status to be converted")
        assert_notes_kept(cluster, earlier)
    # For some seconds the operator's watch still drops what the old CRDs lack, so give it reasons to write.
    for number in range(10):
        for cluster, earlier in before.items():
            namespace.kubectl("annotate", "--overwrite", "etcdcluster", cluster.name, f"example.test/change={number}")
            assert_notes_kept(cluster, earlier)
    kept, stored = restoring.status()["internal"]["lastKnownGood"], before[restoring]["lastKnownGood"]
    assert (kept["generation"], kept["agentImage"]) == (stored["generation"], stored["agentImage"])

    restoring.patch(paused=False)
    moving.run_task(retireSource={}, timeout=300)
    restoring.wait_task(task, timeout=300)
    assert keyspace(restoring.wait_ready(400).etcd())[1] == pairs
    assert moving.wait_ready(400).etcd().get("moved") == "1"


def test_clusters_of_the_last_release_go_on_and_its_backup_is_restored(namespace, store):
    namespace.apply_secret("keys", {"first": secrets.token_hex(32)})
    encryption = {"secretRef": {"name": "keys"}}
    calm, rolling = fleet = [Cluster(namespace, name) for name in ("calm", "rolling")]
    for cluster in fleet:
        cluster.apply(auth={"enabled": True}, backup=store.backup(namespace, cluster.name, encryption=encryption))
    ids = {cluster: cluster.wait_ready().status()["clusterID"] for cluster in fleet}
    users = {cluster: add_user(cluster, f"{cluster.name}-app") for cluster in fleet}
    for cluster in fleet:
        wait_backed_up(cluster)
    old_revision, old_pairs = wait_stored(calm, calm.etcd(tls=users[calm]))

    def rolled():
        return sum("max-wals" in each["spec"]["settings"]["flags"] for each in rolling.members().values())

    # They come first, as docs/operations.md says.
    apply_new_crds()
    # These keep the certificates that the last release gave them.
    clients = {cluster: cluster.etcd(tls=users[cluster]) for cluster in fleet}
    with writing(clients[calm]), writing(clients[rolling]), keeping_quorum(calm), keeping_quorum(rolling):
        rolling.patch(etcd=flags({"max-wals": "7"}))
        eventually(rolled, "the roll to begin", interval=0.1)
        rolling.pause()
        assert rolled() < 3
        install(ROOT, "dev")
        rolling.patch(paused=False)
        for cluster in fleet:
            cluster.wait(
                lambda status: status["internal"]["lastKnownGood"]["agentImage"].endswith(":dev"), "the new agent", 400
            )
            wait_backed_up(cluster)
            assert (cluster.status()["version"], cluster.status()["clusterID"]) == (OLD_3_5, ids[cluster])
    assert {etcd.flags["max-wals"] for etcd in rolling.processes().values()} == {"7"}

    calm.run_task(epoch=1, restore={"toRevision": old_revision})
    assert calm.wait_ready().status()["epoch"] == 2
    assert keyspace(calm.etcd(tls=users[calm]))[1] == old_pairs

    source = {
        "url": store.url("calm"),
        "secretRef": {"name": "store"},
        "encryption": encryption,
        "toRevision": old_revision,
    }
    copy = Cluster(namespace, "copy").apply(replicas=1, auth={"enabled": True}, bootstrap={"fromBackup": source})
    assert copy.wait_ready().status()["version"] == DEFAULT
    by_user = copy.etcd(tls=add_user(copy, "copy-app"))
    assert [pair["key"] for pair in keyspace(by_user)[1]] == [pair["key"] for pair in old_pairs]

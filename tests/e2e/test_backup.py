"""Capture, its two conditions, and upkeep."""

import json
import re
import secrets

import pytest
from harness import consistently, eventually, refusal
from harness.backups import DELTA, FULL, command, keyspace, wait_backed_up, wait_stored
from harness.checks import assert_left_alone, wait_quiet, wait_whole
from harness.hosts import on_every_host


@on_every_host
def test_capture_goes_on_through_a_failover_a_dead_store_and_new_credentials(cluster, namespace, store, operator):
    wait_backed_up(cluster.apply(backup=store.backup(namespace, fullSchedule="@yearly")))
    first_full = cluster.status()["backup"]["lastFull"]
    etcd = cluster.etcd()
    with cluster.writing():
        cluster.crash(cluster.status()["leader"])
        wait_backed_up(cluster)
        # Changes flow to the store, and none of them to status.
        wait_quiet(operator, cluster)

        processes = cluster.processes()
        store.stop()
        cluster.wait_condition(DELTA, "False", reason="StoreUnreachable")
        assert [cluster.condition(kind)["status"] for kind in (FULL, "Ready", "Degraded")] == ["True"] * 3

        store.change_password()
        cluster.wait_condition(DELTA, "False", reason="StoreRefused")
        namespace.apply_secret("store", store.credentials())
        cluster.wait_condition(DELTA)
    revision, pairs = wait_stored(cluster, etcd)
    assert cluster.processes() == processes
    assert {
        each["restartCount"]
        for pod in cluster.pods().values()
        for each in pod["status"]["containerStatuses"]
        if each["name"] == "backup"
    } == {0}
    assert cluster.status()["backup"]["lastFull"] == first_full

    verified = cluster.run_task(verifyBackup={})
    assert verified["revision"] == revision
    assert str(len(pairs)) in verified["message"]
    assert (
        cluster.wait(lambda status: status["backup"]["lastVerified"])["backup"]["lastVerified"]["revision"] == revision
    )
    consistently(lambda: cluster.condition(DELTA)["status"] == "True", "that an idle cluster is backed up", duration=5)


def test_an_encrypted_backup_is_compacted_copied_and_verified_across_a_new_key(cluster, namespace, store):
    keys = {"old": secrets.token_hex(32)}
    namespace.apply_secret("keys", keys)
    backup = store.backup(namespace, encryption={"secretRef": {"name": "keys"}}, verifySchedule="@every 30s")
    wait_backed_up(cluster.apply(replicas=1, backup=backup))
    etcd = cluster.etcd()
    etcd.put("before", "1")
    keys |= {"new": secrets.token_hex(32), "current": "new"}
    namespace.apply_secret("keys", keys)
    cluster.wait(lambda status: status["backup"]["lastVerified"], "a scheduled verification")
    cluster.patch(backup={"verifySchedule": "off"})
    etcd.put("after", "2")
    revision, _ = wait_stored(cluster, etcd)

    assert cluster.run_task(compactBackups={})["revision"] == revision
    command(cluster, "backups", "copy", "demo", "--to", store.url("copy"), "--to-secret", "store")
    verify = ["backups", "verify", store.url("copy"), "--keys-dir"]
    assert str(revision) in store.quorate(namespace, *verify, namespace.save(keys))
    assert "key" in refusal(store.quorate, namespace, *verify, namespace.save({"other": secrets.token_hex(32)}))
    assert str(revision) in command(cluster, "snapshot", "demo")


@pytest.mark.soak
def test_a_snapshot_comes_before_an_upgrade_and_a_hibernation(cluster, namespace, store):
    wait_whole(cluster.apply(replicas=1, version="3.4.23"))
    assert cluster.condition(FULL) == cluster.condition(DELTA) == {}
    assert "spec.backup" in cluster.run_task("Rejected", snapshot={})["message"]
    wait_backed_up(cluster.patch(backup=store.backup(namespace, fullSchedule="@yearly")))
    etcd, processes = cluster.etcd(), cluster.processes()

    etcd.put("before", "the upgrade")
    store.stop()
    cluster.patch(version="3.5.30").wait_condition("Progressing", reason="WaitingForSnapshot")
    assert_left_alone(cluster, processes)
    store.start()
    wait_backed_up(cluster)
    assert etcd.versions() == {"3.5.30"}
    assert cluster.status()["backup"]["lastFull"]["revision"] == keyspace(etcd)[0]

    etcd.put("before", "the hibernation")
    revision, _ = keyspace(etcd)
    cluster.patch(replicas=0)
    namespace.wait_absent("pods")
    assert cluster.status()["backup"]["lastFull"]["revision"] == revision
    assert cluster.run_task(verifyBackup={})["revision"] == revision


def test_a_backup_that_cannot_work_is_refused_or_named(cluster, namespace, store):
    for url in ("file:///etc", "bucket/prefix", "pvc://claim/../other"):
        assert "spec.backup.url" in refusal(cluster.apply, backup={"url": url})
    assert "epoch" in refusal(cluster.start_task, restore={})
    assert "not both" in refusal(
        cluster.start_task, epoch=1, restore={"toRevision": 1, "toTime": "2030-01-01T00:00:00Z"}
    )

    # An unreadable store is never taken for an empty one.
    cluster.apply(replicas=1, backup={"url": store.url(), "secretRef": {"name": "store"}, "fullSchedule": "61 * * * *"})
    cluster.wait_condition("Degraded", reason="SecretUnusable", message="the Secret store")
    namespace.apply_secret(
        "store", store.credentials() | {"trustedCaCert": namespace.secret("demo-client-tls")["ca.crt"]}
    )
    cluster.wait_condition("Degraded", message="certificate")
    assert not cluster.status().get("bootstrapped")

    namespace.apply_secret("store", store.credentials())
    wait_backed_up(cluster)
    cluster.wait_condition("Degraded", reason="InvalidSchedule", message="minute")
    secret = store.credentials()["secretAccessKey"].strip()
    logs = namespace.kubectl("logs", "demo-0", "--all-containers")
    assert secret not in logs + json.dumps([cluster.get(), cluster.pods(), namespace.list("events")])


@pytest.mark.soak
def test_removing_the_backup_removes_its_container_and_conditions_and_keeps_the_store(cluster, namespace, store):
    wait_backed_up(cluster.apply(backup=store.backup(namespace)))
    with cluster.writing():
        wait_whole(cluster.patch(backup=None))
    assert cluster.condition(FULL) == cluster.condition(DELTA) == {}
    assert {len(pod["spec"]["containers"]) for pod in cluster.pods().values()} == {1}
    store.quorate(namespace, "backups", "verify", store.url())


def test_a_daily_full_outlives_the_retention_and_plan_says_what_a_change_would_delete(
    cluster, namespace, store, tmp_path
):
    wait_backed_up(cluster.apply(replicas=1, backup=store.backup(namespace)))
    etcd = cluster.etcd()

    def fulls():
        (history,) = json.loads(command(cluster, "backups", "list", "demo", "-o", "json"))
        return [each["revision"] for each in history["objects"] if each["kind"] == "full"]

    def risks_of(**settings):
        (tmp_path / "next").write_text(
            json.dumps(cluster.manifest(replicas=1, backup=store.backup(namespace, **settings)))
        )
        return " ".join(json.loads(command(cluster, "plan", "-f", tmp_path / "next", "-o", "json"))["risks"])

    for value in "abc":
        etcd.put("key", value)
        cluster.run_task(snapshot={})
    first, *_, last = fulls()
    shorter = {"retention": "2s", "keep": {"daily": 2}}
    eventually(lambda: "it deletes 3 full snapshots and" in risks_of(retention="2s"), "all but the last to be too old")
    assert re.search("it deletes [12] full snapshots? and", risks_of(**shorter)), "one fewer just after midnight"
    assert "deletes" not in risks_of(retention="30d")

    cluster.apply(replicas=1, backup=store.backup(namespace, **shorter))
    eventually(lambda: len(fulls()) <= 3 and (fulls()[0], fulls()[-1]) == (first, last), "the others to go")
    assert command(cluster, "get", "demo", "key", "--raw") == "c"
    assert json.loads(command(cluster, "top", "demo", "--at-revision", first, "-o", "json"))["total"]["keys"] == 0
    cluster.run_task(snapshot={})
    assert "warning" not in cluster.status()["backup"]

"""Upgrades, downgrades and patches, and the ones that are refused."""

import json
import os
import signal

import pytest
from harness import Cluster, consistently, eventually, refusal
from harness.backups import command, wait_backed_up, wait_stored
from harness.checks import assert_left_alone, keeping_quorum, wait_whole
from harness.hosts import on_every_host
from harness.releases import NEWEST_3_5, NEWEST_3_6, NEWEST_3_7, OLD_3_4, OLD_3_5
from harness.specs import closed_window, flags, open_window, pods

# 3.4 knows this flag only with the prefix experimental-.
FREELIST = "backend-bbolt-freelist-type"


def move_to(cluster, version, **spec):
    ids = wait_whole(cluster.patch(version=version, **spec), timeout=900)
    assert cluster.etcd(*ids).versions() == {version}
    assert cluster.status()["version"] == version
    return ids


def storage_versions(cluster, *members):
    return {each["Status"].get("storageVersion") for each in cluster.etcd(*members).json("endpoint", "status")}


@on_every_host
def test_one_edit_goes_from_3_5_30_to_3_7_with_a_snapshot_before_each_stop(cluster, namespace, store, host, tmp_path):
    # 3.6 refuses the first of these, and 3.5 the gate.
    before, after = (
        {"enable-v2": "true", FREELIST: "map"},
        {"feature-gates": "SetMemberLocalAddr=false", FREELIST: "map"},
    )
    ids = wait_backed_up(cluster.apply(version=OLD_3_5, etcd=flags(before), backup=store.backup(namespace)))
    assert "GHSA-xg4h-6gfc-h4m8" in str(cluster.status()["warnings"])
    stops = [NEWEST_3_5, NEWEST_3_6, NEWEST_3_7]
    wanted = cluster.manifest() | {"spec": cluster.get()["spec"] | {"version": NEWEST_3_7, "etcd": flags(after)}}
    (tmp_path / "wanted.json").write_text(json.dumps(wanted))
    assert f"Route: {' -> '.join([OLD_3_5, *stops])}" in command(cluster, "plan", "-f", tmp_path / "wanted.json")

    with cluster.writing(), keeping_quorum(cluster):
        now = move_to(cluster, NEWEST_3_7, etcd=flags({"enable-v2": None} | after))
    assert set(now).isdisjoint(ids) if host == "machines" else now == ids
    assert [each.split()[-1] for each in cluster.events() if each.startswith("stored a snapshot")] == stops
    assert all(etcd.flags.items() >= after.items() for etcd in cluster.processes().values())
    # The tests beside this one can make a member slow.
    assert [each for each in cluster.status().get("warnings", []) if "is kept from leading" not in each] == []
    assert "etcd 3.7" in cluster.run_task(verifyBackup={})["message"]


@pytest.mark.parametrize("replicas", [1, pytest.param(3, marks=pytest.mark.soak)])
def test_one_edit_goes_from_3_4_to_3_7_with_its_flags_translated(cluster, replicas):
    ids = wait_whole(cluster.apply(replicas=replicas, version=OLD_3_4, etcd=flags({FREELIST: "map"})))
    assert cluster.processes()["demo-0"].flags[f"experimental-{FREELIST}"] == "map"
    assert "end of its life" in str(cluster.status()["warnings"])
    assert cluster.condition("Degraded")["status"] == "False"
    with cluster.writing():
        assert move_to(cluster, NEWEST_3_7) == ids
    assert {etcd.flags[FREELIST] for etcd in cluster.processes().values()} == {"map"}
    assert "one minor version at a time" in refusal(cluster.patch, version=NEWEST_3_5)


def test_an_unsafe_change_names_the_way_forward_and_changes_nothing(cluster):
    wait_whole(cluster.apply(replicas=1, version=OLD_3_5))
    processes = cluster.processes()
    pinned = {"image": f"kubelab.local/etcd:v{NEWEST_3_7}"}
    assert "give version in full" in refusal(cluster.patch, version="3.7", etcd=pinned)

    def is_refused(way_forward, **spec):
        cluster.patch(**spec).wait_condition("Degraded", reason="VersionRefused", message=way_forward)
        assert_left_alone(cluster, processes, duration=2)
        assert cluster.status()["version"] == OLD_3_5

    with cluster.writing():
        is_refused(f"through {NEWEST_3_5}, then {NEWEST_3_6}", version=NEWEST_3_7, etcd=pinned)
        is_refused("3.4.32", version=OLD_3_4, etcd=None)
    is_refused("with auth or users cannot go back", version="3.4", auth={"enabled": True})


@pytest.mark.parametrize(
    ("newer", "older", "lost_after"),
    [
        (NEWEST_3_7, NEWEST_3_6, 0),
        pytest.param(NEWEST_3_7, NEWEST_3_6, 1, marks=pytest.mark.soak),
        pytest.param(NEWEST_3_6, NEWEST_3_5, 1, marks=pytest.mark.soak),
    ],
)
def test_a_downgrade_outlasts_a_member_that_is_lost_midway(cluster, namespace, store, newer, older, lost_after):
    wait_backed_up(cluster.apply(version=newer, backup=store.backup(namespace, fullSchedule="@yearly")))

    def on_older():
        return {name for name, pod in cluster.pods().items() if pod["spec"]["containers"][0]["image"].endswith(older)}

    with cluster.writing(), keeping_quorum(cluster):
        cluster.patch(version=older)
        moved = set()
        while len(moved) <= lost_after:
            (lost,) = eventually(lambda: on_older() - moved, "the next member to move", interval=0.2)
            moved.add(lost)
        # The one that is being moved, since a second one that is down would cost quorum.
        cluster.pause()
        eventually(cluster.etcd(lost).serves)
        cluster.processes(lost)
        cluster.lose_disk(lost)
        assert lost not in move_to(cluster, older, paused=False)
    assert any(each.startswith("cancelling the downgrade until") for each in cluster.events())
    assert "downgradeTo" not in cluster.status()["internal"]
    assert f"etcd {older} served" in cluster.run_task(verifyBackup={})["message"]
    (answer,) = cluster.etcd().json("endpoint", "status")
    assert not answer["Status"].get("downgradeInfo")


def test_a_lone_member_whose_upgrade_fails_after_its_data_has_moved_on_serves_again(cluster):
    # The wait leaves time to pause before the operator sees the new release serve.
    wait = {"name": "wait", "image": "kubelab.local/pause:1", "command": ["/bin/busybox", "sleep", "6"]}
    wait["securityContext"] = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
    ids = wait_whole(cluster.apply(replicas=1, version=NEWEST_3_6, recovery={"startTimeout": "20s"}))
    with cluster.writing():
        cluster.patch(version=NEWEST_3_7, hosts=pods(template={"spec": {"initContainers": [wait]}}))
        eventually(
            lambda: cluster.pods()["demo-0"]["spec"]["containers"][0]["image"].endswith(NEWEST_3_7), interval=0.2
        )
        cluster.pause()
        eventually(lambda: storage_versions(cluster, "demo-0") == {"3.7.0"}, "the data to move on")
        assert cluster.status()["version"] == NEWEST_3_6
        eventually(lambda: cluster.members()["demo-0"]["status"]["state"] == "Serving")
        os.kill(cluster.processes()["demo-0"].pid, signal.SIGSTOP)
        eventually(lambda: cluster.members()["demo-0"]["status"]["state"] == "Unresponsive")

        cluster.patch(paused=False).wait(lambda status: status["version"] == NEWEST_3_7, "the way forward")
        cluster.wait_condition("Writable")
    assert any("is too new for" in each for each in cluster.events())
    assert "wait" not in {each["name"] for each in cluster.pods()["demo-0"]["spec"]["initContainers"]}
    assert wait_whole(cluster.patch(hosts=pods(template=None))) == ids


def test_a_fleet_follows_the_newest_patch_in_its_windows_and_halts_at_a_failure(namespace):
    """The lab has no image of the chart's newest 3.4."""
    releases = {"red": OLD_3_5, "old-a": OLD_3_4, "old-b": OLD_3_4}
    red, *old = fleet = [Cluster(namespace, name).apply(replicas=1, version=at) for name, at in releases.items()]
    for cluster in fleet:
        cluster.wait_ready().patch(version=releases[cluster.name][:3], maintenance=closed_window())
    red.wait(lambda status: f"yet to be patched to {NEWEST_3_5}" in str(status["warnings"]))
    assert_left_alone(red, red.processes(), duration=2)
    namespace.kubectl("label", "etcdcluster", "red", "tier=gold")
    heading, row = command(red, "status", "-l", "tier=gold").splitlines()
    assert dict(zip(heading.split(), row.split(), strict=False)).items() >= {
        ("NAME", "red"),
        ("VERSION", OLD_3_5),
        ("ADVISORIES", "2"),
        ("BACKUP", "off"),
    }

    for cluster in old:
        cluster.patch(maintenance=open_window())
    (broken,) = eventually(lambda: [each for each in old if each.condition("Degraded")["reason"] == "PatchRejected"])
    (spared,) = set(old) - {broken}
    processes = spared.processes()
    with red.writing():
        red.patch(maintenance=open_window()).wait(lambda status: status["version"] == NEWEST_3_5, "the patch")
    assert red.etcd().versions() == {NEWEST_3_5}
    assert broken.wait_ready().etcd().versions() == {OLD_3_4}
    consistently(lambda: "patchTo" not in spared.status()["internal"], "that the rollout has halted", duration=6)
    assert spared.processes() == processes


@pytest.mark.parametrize(
    ("source", "restored_on"),
    [
        pytest.param(OLD_3_4, {OLD_3_4: OLD_3_4, None: NEWEST_3_5}, marks=pytest.mark.soak),
        pytest.param(NEWEST_3_5, {"3.5": NEWEST_3_5, None: NEWEST_3_6}, marks=pytest.mark.soak),
        pytest.param(NEWEST_3_6, {None: NEWEST_3_6, "3.7": NEWEST_3_7}, marks=pytest.mark.soak),
        (NEWEST_3_7, {None: NEWEST_3_7}),
    ],
)
def test_a_backup_starts_a_cluster_of_its_minor_version_and_of_the_next(cluster, namespace, store, source, restored_on):
    backup = store.backup(namespace)
    wait_backed_up(cluster.apply(replicas=1, version=source, backup=backup))
    with cluster.writing() as writer:
        writer.wait_for_write()
    wait_stored(cluster, cluster.etcd())
    bootstrap = {"fromBackup": {"url": backup["url"], "secretRef": backup["secretRef"]}}
    for number, (asked, taken) in enumerate(restored_on.items()):
        copy = Cluster(namespace, f"copy{number}")
        wait_whole(copy.apply(replicas=1, bootstrap=bootstrap, **({"version": asked} if asked else {})))
        assert copy.etcd().versions() == {taken}
        writer.verify(copy.etcd())


@pytest.mark.soak
@pytest.mark.parametrize(("older", "newer"), [(NEWEST_3_5, NEWEST_3_6), (NEWEST_3_6, NEWEST_3_7)])
def test_a_cluster_goes_up_a_minor_version_and_down_again(cluster, older, newer):
    wait_whole(cluster.apply(version=older, etcd=flags({"experimental-initial-corrupt-check": "true"})))
    with cluster.writing(), keeping_quorum(cluster):
        # An upgrade has been known to bring a removed member back.
        cluster.run_task(replaceMember={"member": "demo-0"})
        ids = wait_whole(cluster)
        assert move_to(cluster, newer) == ids
        assert move_to(cluster, older) == ids

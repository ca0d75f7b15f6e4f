"""Storms of faults on real etcd, under concurrent clients."""

import base64
import json
import os
import subprocess

import pytest
from harness import Etcd, eventually, programs, refusal
from harness.backups import keyspace, wait_backed_up, wait_stored
from harness.damage import alter_value
from harness.go_clients import go_clients
from harness.history import (
    Answer,
    Clients,
    Recovery,
    assert_nothing_lost,
    assert_revisions_never_go_back,
    missing_writes,
)
from harness.releases import DEFAULT, NEWEST_3_5, NEWEST_3_7, program_of
from harness.storm import WEIGHTS, Storm

SEED = int(os.environ.get("QUORATE_STORM_SEED", "1"))
FAULTS = int(os.environ.get("QUORATE_STORM_FAULTS", "100"))


def check_linearizable(history_file):
    return programs.clients("check", history_file)


def assert_hashes_agree(cluster, revision):
    members = sorted(cluster.members())
    hashes = eventually(lambda: cluster.etcd(*members).json("endpoint", "hashkv", f"--rev={revision}"), timeout=30)
    assert len(hashes) == len(members)
    assert len({each["HashKV"]["hash"] for each in hashes}) == 1, f"the members' hashes differ: {hashes}"


def restored_keyspace(store, namespace, directory, version):
    address = "127.0.0.9"
    store.quorate(namespace, "restore", "--from", store.url(), "--data-dir", directory, "--keep-revision")
    urls = [f"--{kind}-client-urls=http://{address}:2379" for kind in ("listen", "advertise")]
    command = [
        program_of(version),
        "--data-dir",
        directory,
        *urls,
        f"--listen-peer-urls=http://{address}:2380",
        "--log-level=error",
    ]
    with subprocess.Popen(command) as process:
        try:
            return keyspace(Etcd([address]))
        finally:
            process.kill()


@pytest.fixture
def weather(host, cluster, namespace, operator, nodes, api_server, store, tmp_path):
    """Runs a storm and every check. Returns what the clients were told, and what status said of recoveries."""

    def run(seed, faults, releases=(DEFAULT, NEWEST_3_5), **options):
        wait_backed_up(cluster.apply(replicas=3, version=releases[0], backup=store.backup(namespace)))
        with Clients(cluster.etcd()) as clients, go_clients(cluster.etcd(), tmp_path / "history"):
            storm = Storm(seed, host, cluster, clients, operator, api_server, store, releases, **options)
            storm.rage(faults)
        wait_backed_up(cluster)
        revision, pairs = wait_stored(cluster, cluster.etcd())

        assert_nothing_lost(clients.answers, pairs, storm.recoveries)
        assert_revisions_never_go_back(clients.answers)
        print(check_linearizable(tmp_path / "history"))
        assert_hashes_agree(cluster, revision)
        restored_revision, restored = restored_keyspace(
            store, namespace, tmp_path / "restored", cluster.status()["version"]
        )
        assert restored_revision == revision
        assert not [pair["key"] for pair, twin in zip(pairs, restored, strict=True) if pair != twin]
        print(f"{host}, seed {seed}: {dict(storm.struck)}; {len(clients.answers)} answers")
        print(f"{len(storm.recoveries)} recoveries cost {len(missing_writes(clients.answers, pairs))} writes")
        return clients.answers, storm.recoveries

    return run


@pytest.mark.exclusive
def test_a_short_storm_costs_nothing_and_the_checks_catch_what_is_planted(cluster, weather, tmp_path):
    # An ordinary lab has no disk to fill.
    answers, recoveries = weather(seed=1, faults=6, kinds=[kind for kind in WEIGHTS if kind != "fill_disk"])

    etcd = cluster.pause().etcd()
    etcd.ctl("del", base64.b64decode(next(each.key for each in answers if each.key)).decode())
    with pytest.raises(AssertionError, match="1 acknowledged writes are lost"):
        assert_nothing_lost(answers, keyspace(etcd)[1], recoveries)

    history = json.loads((tmp_path / "history").read_text())
    first_write = min((each for each in history if each["Writes"] and each["Answered"]), key=lambda each: each["Ended"])
    end = max(each["Ended"] for each in history)
    stale_read = first_write | {"Writes": False, "Began": end + 1, "Ended": end + 2}
    (tmp_path / "history").write_text(json.dumps([*history, stale_read]))
    assert "not linearizable" in refusal(check_linearizable, tmp_path / "history")

    member = cluster.followers()[0]
    alter_value(cluster.data_of(member), cluster.etcd(member), "planted")
    with pytest.raises(AssertionError, match="hashes differ"):
        assert_hashes_agree(cluster, keyspace(etcd, "planted")[0])


@pytest.mark.exclusive
@pytest.mark.soak
@pytest.mark.storm
@pytest.mark.parametrize("host", ["pods", "nodes", "machines"])
@pytest.mark.parametrize("releases", [(DEFAULT, NEWEST_3_5), (NEWEST_3_7, DEFAULT)], ids=["3.6", "3.7"])
def test_a_storm_costs_no_more_than_was_reported(weather, host, releases):
    """It begins on the first release, and edits move it between the two. Machines cannot go down."""
    weather(f"{SEED} {host}", FAULTS, releases[:1] if host == "machines" else releases)


def test_a_recovery_excuses_only_the_writes_that_it_reported():
    answers = [Answer(0, 1, revision, f"key{revision}", "value") for revision in (5, 6, 100)]
    pairs = [{"key": each.key, "value": each.value, "mod_revision": each.revision} for each in answers]
    recoveries = {Recovery(kept=5, resumed=100)}
    assert_nothing_lost(answers, [pairs[0], pairs[2]], recoveries)
    for left in (pairs[1:], pairs[:2], [pairs[0] | {"mod_revision": 4}, pairs[2]]):
        with pytest.raises(AssertionError, match="are lost"):
            assert_nothing_lost(answers, left, recoveries)


def test_revisions_may_cross_only_between_calls_that_overlap():
    write = Answer(0, 2, 7, "key", "value")
    assert_revisions_never_go_back([write, Answer(1, 3, 6), Answer(4, 5, 7)])
    for later in (Answer(3, 4, 6), Answer(3, 4, 7, "other", "value")):
        with pytest.raises(AssertionError, match="after 7"):
            assert_revisions_never_go_back([write, later])

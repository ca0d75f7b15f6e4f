"""Measures a standby, its promotion and a live move under a writer, and fails if a target is missed.

Run it inside a lab in which Quorate is installed and nothing else is going on, as `make bench` does.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from rows import Row, table, time_row
from scenarios import new_namespace, require_lab, start_baseline, steady_writer, wait_write

# isort: split
from harness import ROOT, Cluster, Etcd, Namespace  # type: ignore[import]
from harness.backups import command, wait_backed_up  # type: ignore[import]
from harness.operator import Operator  # type: ignore[import]
from harness.programs import quorate, run  # type: ignore[import]
from harness.sites import standby_of  # type: ignore[import]
from harness.store import Store  # type: ignore[import]

# Of 1 KiB each, which with etcd's own overhead is a gigabyte.
KEYS = 730_000
DELTA_PERIOD = 5
ELECTION_TIMEOUT = 1.0
PATIENCE = 900
SPEC = {"replicas": 1, "tls": {"client": {"mode": "Disabled"}}, "hosts": {"pods": {"storage": {"size": "20Gi"}}}}


def time_baseline() -> float:
    with new_namespace() as namespace:
        return start_baseline(namespace)[1]


def fill(cluster: Cluster, keys: int) -> int:
    """Returns the size of the database."""
    address = cluster.pods()["demo-0"]["status"]["podIP"]
    run(ROOT / "build/tests/backup_workload", "fill", f"{address}:2379", keys, timeout=PATIENCE)
    return int(cluster.etcd().json("endpoint", "status")[0]["Status"]["dbSize"])


def longest_lag(standby: Cluster, seconds: float) -> float:
    """As the operator's metric has it. Both sites share a clock here."""
    operator = Operator(undo=None, may_disrupt=False)
    leader, lags, end = operator.leader(), [], time.monotonic() + seconds
    while time.monotonic() < end:
        complete = operator.metric("quorate_cluster_standby_complete_timestamp_seconds", standby.namespace, leader)
        lags.append(time.time() - float(complete))
        time.sleep(0.5)
    return max(lags)


def time_promotion(source: Cluster, standby: Cluster) -> tuple[float, float]:
    """Returns the longest lag beforehand, and the time from the source's last write to the standby's first."""
    source.wait_condition("DeltaSnapshotBackupReady", timeout=PATIENCE)
    standby.wait_condition("Ready", reason="Standby", timeout=PATIENCE)
    with steady_writer(Etcd(source.etcd().hosts + standby.etcd().hosts)) as writer:
        lag = longest_lag(standby, 30)
        writer.longest_gap = 0.0
        command(standby, "promote", "demo", "--yes")
    return lag, writer.longest_gap


def time_start_from_bucket(store: Store, prefix: str) -> float:
    with new_namespace() as namespace:
        namespace.apply_secret("store", store.credentials())
        cluster, began = Cluster(namespace, "demo"), time.monotonic()
        wait_write(cluster.apply(**SPEC, bootstrap={"fromBackup": standby_of(store, prefix)}).etcd())
        return time.monotonic() - began


def gap_in_move(source: Cluster, target: Namespace) -> float:
    source.patch(replicas=3).wait_ready(PATIENCE)
    with steady_writer(source.etcd(*source.members())) as writer:
        origin = ("--from", "etcdcluster/demo", "--from-namespace", source.namespace.name)
        quorate("migrate", *origin, "-n", target.name, "--yes", timeout=PATIENCE)
        writer.read_from(Cluster(target, "demo").etcd())
    return float(writer.longest_gap)


def measure(store: Store, keys: int, rounds: int) -> list[Row]:
    starts = [time_baseline() for _ in range(rounds)]
    with new_namespace() as here, new_namespace() as there:
        sites = {"east": Cluster(here, "demo").apply(**SPEC).wait_ready(), "west": Cluster(there, "demo")}
        print(f"the database has {fill(sites['east'], keys) / 1e9:.2f} GB", file=sys.stderr)
        for name, other in (("east", "west"), ("west", "east")):
            backup = store.backup(sites[name].namespace, name, deltaPeriod=f"{DELTA_PERIOD}s")
            sites[name].apply(**SPEC, backup=backup, standby=standby_of(store, other))
        lags, promotions, restores = [], [], []
        primary, standby = "east", "west"
        for number in range(1, rounds + 1):
            lag, promotion = time_promotion(sites[primary], sites[standby])
            primary, standby = standby, primary
            wait_backed_up(sites[primary])
            sites[standby].wait_condition("Ready", reason="Standby", timeout=PATIENCE)
            restores.append(time_start_from_bucket(store, primary))
            lags.append(lag)
            promotions.append(promotion)
            print(
                f"round {number}: lag {lag:.1f}, promotion {promotion:.1f}, start {restores[-1]:.1f}", file=sys.stderr
            )
        sites[standby].delete()
        with new_namespace() as target:
            gap = gap_in_move(sites[primary], target)
    lag = max(lags)
    return [
        Row(
            "Standby's lag",
            f"{lag:.1f} s",
            f"{DELTA_PERIOD} s",
            lag / DELTA_PERIOD,
            "ratio <= 3",
            lag <= 3 * DELTA_PERIOD,
        ),
        time_row("Planned promotion, beside a baseline start", promotions, starts, 3),
        time_row("Planned promotion, beside a start from the bucket", promotions, restores, 0.5),
        Row(
            "Longest write gap in a live move",
            f"{gap:.2f} s",
            "1 s",
            gap / ELECTION_TIMEOUT,
            "ratio < 2",
            gap < 2 * ELECTION_TIMEOUT,
        ),
    ]


def rounds_and_scale(description: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help="of the number of keys")
    arguments = parser.parse_args()
    if arguments.rounds < 1 or arguments.scale <= 0:
        parser.error("--rounds and --scale must be above zero")
    require_lab(parser)
    return arguments


def main() -> int:
    arguments = rounds_and_scale(__doc__)
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        store = Store(Path(folder)).start()
        try:
            rows = measure(store, int(KEYS * arguments.scale), arguments.rounds)
        finally:
            store.stop()
    print(table(rows))
    return 0 if all(row.met for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())

"""Measures restore and verify at real sizes, beside etcdutl. Fails if a target is missed.

It needs no Kubernetes: only etcd, a built Quorate with tests/backup_workload, and 12 GB of disk.
"""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from backup_programs import Command, running_etcd, timed
from questions import Bench, bench_from_arguments
from rows import Row, table, time_row

from backup import memory_row

NOTES = """\
Times are medians, with the range, from a warm cache. Quorate and etcdutl restore the same plain snapshot.
Disk is the most that a restore from Quorate's own backup of those keys uses at one time, over the result's size."""


def disk_row(bench: Bench, title: str, store: Path) -> Row:
    data = bench.folder / "data"
    os.sync()
    before = most = shutil.disk_usage(bench.folder).used
    command: Command = [bench.build / "quorate", "restore", "--from", store, "--data-dir", data]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            most = max(most, shutil.disk_usage(bench.folder).used)
            time.sleep(0.01)
    size = (data / "member/snap/db").stat().st_size
    shutil.rmtree(data)
    used, ratio = f"{(most - before) / 1e9:.2f} GB", (most - before) / size
    return Row(f"Disk in a restore of {title}", used, f"{size / 1e9:.2f} GB", ratio, "ratio <= 1.2", ratio <= 1.2)


def verify_row(bench: Bench, title: str, store: Path) -> Row:
    verifications, starts = [], []
    for _ in range(bench.rounds):
        verifications.append(bench.run("quorate", "backups", "verify", store).seconds)
        member = bench.folder / "member"
        restore = bench.run("quorate", "restore", "--from", store, "--data-dir", member / "data").seconds
        began = time.monotonic()
        with running_etcd(member):
            starts.append(restore + time.monotonic() - began)
        shutil.rmtree(member)
    return time_row(f"verify of {title}; a restore and a boot", verifications, starts, 1.5)


def measure(bench: Bench, title: str, keys: int, size: int, limit: float) -> list[Row]:
    store, snapshot, data = bench.folder / "store", bench.folder / "snapshot.db", bench.folder / "data"
    bench.make_backup("plant", store, keys, size)
    bench.run("quorate", "backups", "compact", store)
    bench.run("quorate", "restore", "--from", store, "--data-dir", bench.folder / "source/data")
    with running_etcd(bench.folder / "source") as etcd:
        etcd.etcdctl("snapshot", "save", snapshot)
    shutil.rmtree(bench.folder / "source")
    ours, theirs = [], []
    for _ in range(bench.rounds):
        ours.append(bench.run("quorate", "restore", "--from", snapshot, "--data-dir", data))
        shutil.rmtree(data)
        theirs.append(timed(["etcdutl", "snapshot", "restore", snapshot, "--data-dir", data], bench.folder / "log"))
        shutil.rmtree(data)
    snapshot.unlink()
    rows = [
        time_row(f"Restore of {title}; etcdutl's", [it.seconds for it in ours], [it.seconds for it in theirs], limit),
        memory_row(f"Memory of a restore of {title}", max(it.megabytes for it in ours), 64),
        disk_row(bench, title, store),
        verify_row(bench, title, store),
    ]
    shutil.rmtree(store)
    return rows


def main() -> int:
    with bench_from_arguments(__doc__) as bench:
        rows = [
            *measure(bench, f"{2.4 * bench.scale:.1f} GB", int(290_000 * bench.scale), 8000, 1),
            *measure(bench, f"{2 * bench.scale:g} million keys", int(2_000_000 * bench.scale), 40, 1.5),
        ]
    print(f"{table(rows)}\n\nProcessors: {os.cpu_count()}.\n{NOTES}")
    return 0 if all(row.met for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())

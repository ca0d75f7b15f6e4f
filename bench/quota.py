"""Measures capture and restore of a database that fills the default quota, beside one of 2.4 GB.

It fails if a target is missed. It needs no Kubernetes: only etcd, a built Quorate with tests/backup_workload, and
20 GB of disk.
"""

import os
import shutil
import sys
import time
from pathlib import Path

from backup_programs import Etcd, Run, peak_megabytes, running_capture, running_etcd, with_children
from questions import Bench, bench_from_arguments
from rows import Row, table, time_row

VALUE_BYTES = 8000
FEW_KEYS, MANY_KEYS = 290_000, 1_030_000
# What still counts as "in proportion", and as "the same memory".
TOLERANCE = 1.2

NOTES = """\
Times are medians, with the range. A capture lasts from its start until its full snapshot is stored in a directory.
The restore reads that snapshot, and its result is booted. Memory is the peak of Quorate's own processes."""


def time_capture(bench: Bench, etcd: Etcd, store: Path) -> Run:
    folder = bench.folder / "capture"
    os.sync()
    began = time.monotonic()
    with running_capture(bench.build / "quorate", etcd, folder, store) as capture:
        run = Run(time.monotonic() - began, sum(map(peak_megabytes, with_children(capture.server.process.pid))))
    shutil.rmtree(folder)
    return run


def measure(bench: Bench, keys: int) -> tuple[int, dict[str, list[Run]]]:
    """Returns the database's size too."""
    store, member = bench.folder / "store", bench.folder / "member"
    runs: dict[str, list[Run]] = {"Capture": [], "Restore": []}
    bench.make_backup("plant", store, keys, VALUE_BYTES)
    bench.run("quorate", "restore", "--from", store, "--data-dir", member / "data")
    size = (member / "data/member/snap/db").stat().st_size
    with running_etcd(member) as etcd:
        revision = etcd.revision()
        for _ in range(bench.rounds):
            shutil.rmtree(store)
            runs["Capture"].append(time_capture(bench, etcd, store))
    for _ in range(bench.rounds):
        shutil.rmtree(member)
        runs["Restore"].append(bench.run("quorate", "restore", "--from", store, "--data-dir", member / "data"))
    with running_etcd(member) as etcd:
        if etcd.revision() != revision + 10**9:
            raise RuntimeError(f"the restore of {keys} keys does not reach its source's revision")
    shutil.rmtree(member)
    shutil.rmtree(store)
    return size, runs


def main() -> int:
    with bench_from_arguments(__doc__) as bench:
        small_size, small = measure(bench, int(FEW_KEYS * bench.scale))
        large_size, large = measure(bench, int(MANY_KEYS * bench.scale))
    sizes, limit = f"{large_size / 1e9:.1f} GB; {small_size / 1e9:.1f} GB", TOLERANCE * large_size / small_size
    rows = []
    for work in small:
        seconds = [[run.seconds for run in each[work]] for each in (large, small)]
        more, less = (max(run.megabytes for run in each[work]) for each in (large, small))
        memory = (f"{more:.1f} MB", f"{less:.1f} MB", more / less, f"ratio <= {TOLERANCE}", more / less <= TOLERANCE)
        rows += [time_row(f"{work} of {sizes}", seconds[0], seconds[1], round(limit, 1)), Row("Its memory", *memory)]
    print(f"{table(rows)}\n\nProcessors: {os.cpu_count()}.\n{NOTES}")
    return 0 if all(row.met for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())

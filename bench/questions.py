"""Measures top and get beside a restore, and history on chains of two lengths. Fails if a target is missed.

It needs no Kubernetes: only etcd, a built Quorate with tests/backup_workload, 10 GB of disk and 1 GB in /dev/shm.
"""

import argparse
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from backup_programs import Run, running_etcd, timed
from rows import Row, table, time_row

from backup import ROOT, memory_row

NOTES = """\
Times are medians, with the range, from a warm directory. Each database is one full snapshot.
The chains have a delta of ten writes every 5 s, and a full every hour. They are written without etcd, into memory."""


@dataclass(frozen=True)
class Bench:
    build: Path
    folder: Path
    rounds: int
    scale: float

    def run(self, program: str, *words: object) -> Run:
        return timed([self.build / program, *map(str, words)], self.folder / "log")

    def make_backup(self, how: str, store: Path, *numbers: int) -> None:
        store.mkdir()
        self.run("tests/backup_workload", how, f"file://{store}", self.folder / "empty.db", *numbers)

    def measure_database(self, title: str, keys: int, size: int) -> list[Row]:
        store, data = self.folder / "store", self.folder / "data"
        self.make_backup("plant", store, keys, size)
        self.run("quorate", "backups", "compact", store)
        restores, tops, gets = [], [], []
        for _ in range(self.rounds):
            restores.append(self.run("quorate", "restore", "--from", store, "--data-dir", data).seconds)
            shutil.rmtree(data)
            tops.append(self.run("quorate", "top", store))
            gets.append(self.run("quorate", "get", store, "/registry/kind-1/tenant-1/00000001").seconds)
        shutil.rmtree(store)
        return [
            time_row(f"top of {title}; its restore", [each.seconds for each in tops], restores, 1),
            memory_row(f"Memory of top of {title}", max(each.megabytes for each in tops), 128),
            time_row(f"get from {title}; its restore", gets, restores, 0.5),
        ]

    def measure_history(self) -> Row:
        with tempfile.TemporaryDirectory(prefix="quorate-bench-", dir="/dev/shm") as memory:
            week, day = Path(memory) / "week", Path(memory) / "day"
            self.make_backup("age", week, 7 * 24)
            self.make_backup("age", day, 24)
            seconds: dict[Path, list[float]] = {week: [], day: []}
            for store in [week, day] * self.rounds:
                seconds[store].append(
                    self.run("quorate", "history", store, "/registry/leases/node-1", "--since=1h").seconds
                )
        return time_row("history of an hour, in a week's chain; a day's", seconds[week], seconds[day], 1.2)


@contextmanager
def bench_from_arguments(description: str | None) -> Iterator[Bench]:
    """Its folder has the snapshot of an empty etcd."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--scale", type=float, default=1, help="of the numbers of keys")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--etcd", type=Path, default=Path("/var/cache/kubelab/etcd/3.6"), help="its folder")
    parser.add_argument("--scratch", type=Path, default=Path("/var/tmp"), help="on the disk that is to be measured")
    arguments = parser.parse_args()
    os.environ["PATH"] = f"{arguments.etcd.resolve()}:{os.environ['PATH']}"

    with tempfile.TemporaryDirectory(prefix="quorate-bench-", dir=arguments.scratch.resolve()) as folder:
        os.environ["TMPDIR"] = folder
        bench = Bench(arguments.build.resolve(), Path(folder), arguments.rounds, arguments.scale)
        with running_etcd(bench.folder / "empty") as etcd:
            etcd.etcdctl("snapshot", "save", bench.folder / "empty.db")
        yield bench


def main() -> int:
    with bench_from_arguments(__doc__) as bench:
        rows = [
            *bench.measure_database("2 GB", int(250_000 * bench.scale), 8000),
            *bench.measure_database("two million keys", int(2_000_000 * bench.scale), 40),
            bench.measure_history(),
        ]
    print(f"{table(rows)}\n\nScale: {bench.scale:g}. Processors: {os.cpu_count()}.\n{NOTES}")
    return 0 if all(row.met for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())

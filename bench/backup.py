"""Measures capture and restore beside their baselines in one run, and fails if a target is missed.

It needs no Kubernetes: only etcd, gzip, a built Quorate with tests/backup_workload, and about 7 GB of disk.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from backup_programs import Command, Etcd, Run, peak_megabytes, running_capture, running_etcd, timed, with_children
from rows import Row, table, time_row

ROOT = Path(__file__).resolve().parent.parent
KEYS, OVERWRITES = 50_000, 300_000
SLICES = 6

NOTES = """\
Restores are medians, with the range, from a warm directory to a data directory; each result was booted and, but for
the tenfold one, found equal to the source. Memory is the peak of Quorate's own process, without etcdutl.
Throughput is of two etcds that take the same overwrites in turns, 200 at once, with fsync on.
etcd-druid's chain is written from the captured history, in its format and with its default limits on a delta.
The tenfold chain is the captured one, extended by Quorate's own delta writer rather than through etcd."""


@dataclass(frozen=True)
class Source:
    """What the workload gave."""

    digest: str
    revision: int
    seconds_captured: float
    seconds_uncaptured: float
    capture_megabytes: float
    capture_lag: int  # the most revisions that were not yet stored when writing paused


@dataclass(frozen=True)
class Bench:
    build: Path
    folder: Path
    keys: int
    overwrites: int

    def workload(self, *words: object) -> float:
        return self.timed([self.build / "tests/backup_workload", *map(str, words)]).seconds

    def timed(self, command: Command) -> Run:
        return timed(command, self.folder / "log")

    def run_workload(self) -> Source:
        with running_etcd(self.folder / "on") as on, running_etcd(self.folder / "off") as off:
            for etcd in (on, off):
                self.workload("fill", etcd.address, self.keys)
            self.save_druid_full(on)
            with running_capture(self.build / "quorate", on, self.folder / "capture", self.folder / "own") as capture:
                seconds, lag = {on: 0.0, off: 0.0}, 0
                # In turns, so that a change in the machine's load falls on both.
                for number in range(SLICES):
                    for etcd in (on, off) if number % 2 else (off, on):
                        count = self.overwrites // SLICES
                        seconds[etcd] += self.workload("overwrite", etcd.address, self.keys, count, number)
                        lag = max(lag, on.revision() - capture.stored_revision())
                        capture.catch_up()
                megabytes = sum(map(peak_megabytes, with_children(capture.server.process.pid)))
            on.etcdctl("snapshot", "save", self.folder / "uncompacted.db")
            source = Source(on.digest(), on.revision(), seconds[on], seconds[off], megabytes, lag)
        for name in ("on", "off"):
            shutil.rmtree(self.folder / name)
        return source

    def save_druid_full(self, etcd: Etcd) -> None:
        (self.folder / "druid/v2").mkdir(parents=True)
        etcd.etcdctl(
            "snapshot", "save", self.folder / f"druid/v2/Full-00000000-{etcd.revision():08}-{int(time.time())}"
        )

    def derive_chains(self) -> None:
        chain = self.folder / "druid/v2"
        self.workload("druid", f"file://{self.folder}/own", self.keys + 1, chain)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(lambda file: subprocess.run(["gzip", file], check=True), sorted(chain.iterdir())))
        shutil.copytree(self.folder / "own", self.folder / "tenfold", copy_function=os.link)
        self.workload("extend", f"file://{self.folder}/tenfold", self.folder, 9 * self.overwrites)

    def fresh_directory(self, name: str) -> Path:
        folder = self.folder / f"from-{name}"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        return folder / "data"

    def restore(self, store: str) -> Run:
        directory = self.fresh_directory(store)
        url = f"file://{self.folder / store}"
        return self.timed([self.build / "quorate", "restore", "--from", url, "--data-dir", directory])

    def run_round(self) -> dict[str, Run]:
        snapshot, directory = self.folder / "uncompacted.db", self.fresh_directory("etcdutl")
        return {
            "etcdutl": self.timed(["etcdutl", "snapshot", "restore", snapshot, "--data-dir", directory]),
            "gzip": self.timed(["gzip", "-dc", *sorted((self.folder / "druid/v2").iterdir())]),
            **{store: self.restore(store) for store in ("own", "druid", "tenfold")},
        }

    def check_results(self, source: Source) -> None:
        for store, added in (("own", 0), ("druid", 0), ("tenfold", 9 * self.overwrites)):
            with running_etcd(self.folder / f"from-{store}") as etcd:
                if etcd.revision() != source.revision + added + 10**9 or (not added and etcd.digest() != source.digest):
                    raise RuntimeError(f"the restore of the chain '{store}' is not what its source held")


def memory_row(measure: str, megabytes: float, limit: float) -> Row:
    return Row(measure, f"{megabytes:.1f} MB", "-", None, f"<= {limit:g} MB", megabytes <= limit)


def throughput_row(source: Source, overwrites: int) -> Row:
    on, off = overwrites / source.seconds_captured, overwrites / source.seconds_uncaptured
    return Row(
        "etcd's writes, capture on; off", f"{on:.0f}/s", f"{off:.0f}/s", on / off, "ratio >= 0.85", on / off >= 0.85
    )


def judge(source: Source, overwrites: int, rounds: list[dict[str, Run]]) -> list[Row]:
    seconds = {name: [each[name].seconds for each in rounds] for name in rounds[0]}
    peak = {name: max(each[name].megabytes for each in rounds) for name in rounds[0]}
    return [
        time_row("Restore; etcdutl's, uncompacted", seconds["own"], seconds["etcdutl"], 3),
        time_row("Restore of etcd-druid's; gzip -dc", seconds["druid"], seconds["gzip"], 1.5),
        time_row("Ten times the overwrites; once", seconds["tenfold"], seconds["own"], 11),
        memory_row("Memory of a restore", peak["own"], 128),
        memory_row("Memory of a restore of etcd-druid's", peak["druid"], 128),
        memory_row("Memory with ten times the overwrites", peak["tenfold"], 128),
        memory_row("Memory of capture", source.capture_megabytes, 48),
        throughput_row(source, overwrites),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="of the numbers of keys and overwrites")
    parser.add_argument("--rounds", type=int, default=3, help="of each restore")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--etcd", type=Path, default=Path("/var/cache/kubelab/etcd/3.6"), help="its folder")
    parser.add_argument("--scratch", type=Path, default=Path("/var/tmp"), help="on the disk that is to be measured")
    arguments = parser.parse_args()
    keys, overwrites = int(KEYS * arguments.scale), int(OVERWRITES * arguments.scale) // SLICES * SLICES
    if keys < 1 or arguments.rounds < 1:
        parser.error("--scale must leave at least one key, and --rounds must be above zero")
    build = arguments.build.resolve()
    for program in (build / "quorate", build / "tests/backup_workload", arguments.etcd / "etcdutl"):
        if not program.is_file():
            parser.error(f"{program} is missing; `make test-packages build-tests` provides it")
    os.environ["PATH"] = f"{arguments.etcd.resolve()}:{os.environ['PATH']}"

    with tempfile.TemporaryDirectory(prefix="quorate-bench-", dir=arguments.scratch.resolve()) as folder:
        bench = Bench(build, Path(folder), keys, overwrites)
        source = bench.run_workload()
        print(source, file=sys.stderr)
        bench.derive_chains()
        rounds = []
        for number in range(1, arguments.rounds + 1):
            rounds.append(bench.run_round())
            print(f"round {number}: {rounds[-1]}", file=sys.stderr)
        bench.check_results(source)

    rows = judge(source, overwrites, rounds)
    print(f"{table(rows)}\n\nKeys: {keys} of 1 KiB. Overwrites: {overwrites}. Processors: {os.cpu_count()}.")
    print(f"Capture was at most {source.capture_lag} revisions behind when writing paused.\n{NOTES}")
    return 0 if all(row.met for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())

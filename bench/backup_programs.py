"""The programs that bench/backup.py runs: etcd, Quorate's capture, and whatever is timed."""

import hashlib
import json
import os
import random
import select
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

Command = list[str | Path]
PATIENCE_SECONDS = 300


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float  # the peak of the process itself, without its children


def with_children(pid: int) -> list[int]:
    return [pid, *map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())]


def peak_megabytes(pid: int) -> float:
    """Zero once the process has ended."""
    for line in Path(f"/proc/{pid}/status").read_text().splitlines():
        if line.startswith("VmHWM:"):
            return int(line.split()[1]) * 1024 / 1e6
    return 0


def timed(command: Command, log: Path) -> Run:
    # So that no run pays for what an earlier one wrote.
    os.sync()
    with log.open("w") as errors:
        began = time.monotonic()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
    peak = 0.0
    with open(os.pidfd_open(process.pid)) as ending:
        while not select.select([ending], [], [], 0.01)[0]:
            peak = max(peak, peak_megabytes(process.pid))
    seconds = time.monotonic() - began
    if process.wait() != 0:
        raise RuntimeError(f"{command[0]} failed: {log.read_text()[-2000:]}")
    return Run(seconds, peak)


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[bytes]
    log: Path

    def wait_until(self, is_true: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_true():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"waited in vain on {self.process.args!r}: {self.log.read_text()[-2000:]}")
            time.sleep(0.05)


@contextmanager
def serving(command: Command, folder: Path) -> Iterator[Server]:
    folder.mkdir(exist_ok=True)
    log = folder / "log"
    with log.open("w") as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
    try:
        yield Server(process, log)
    finally:
        process.kill()
        process.wait()


@dataclass(frozen=True)
class Etcd:
    address: str
    socket: Path

    def etcdctl(self, *words: str | Path) -> bytes:
        command: Command = ["etcdctl", f"--endpoints=http://{self.address}", "--command-timeout=5m", *words]
        return subprocess.run(command, check=True, capture_output=True).stdout

    def revision(self) -> int:
        return int(json.loads(self.etcdctl("get", "none", "--write-out=json"))["header"]["revision"])

    def is_serving(self) -> bool:
        try:
            return self.socket.exists() and self.revision() > 0
        except subprocess.CalledProcessError:
            return False

    def digest(self) -> str:
        """Of every key, with its value, revisions and version."""
        answer = self.etcdctl("get", "", "--prefix", "--write-out=json")
        return hashlib.sha256(answer[answer.index(b'"kvs"') :]).hexdigest()


@contextmanager
def running_etcd(folder: Path) -> Iterator[Etcd]:
    """Its data is in `folder`/data, which may have been restored."""
    host = "127." + ".".join(str(random.randint(1, 250)) for _ in range(3))
    etcd = Etcd(f"{host}:22379", folder / "etcd:0")
    command: Command = [
        "etcd",
        "--data-dir=data",
        f"--quota-backend-bytes={8 << 30}",
        f"--listen-client-urls=http://{etcd.address},unix://{etcd.socket.name}",
        f"--advertise-client-urls=http://{etcd.address}",
        f"--listen-peer-urls=http://{host}:22380",
    ]
    with serving(command, folder) as server:
        server.wait_until(etcd.is_serving)
        yield etcd


@dataclass(frozen=True)
class Capture:
    server: Server
    etcd: Etcd
    report: Path

    def stored_revision(self) -> int:
        newest = json.loads(self.report.read_text()).get("newest") if self.report.exists() else None
        return int(newest["revision"]) if newest else 0

    def catch_up(self) -> None:
        revision = self.etcd.revision()
        self.server.wait_until(lambda: self.stored_revision() >= revision)


@contextmanager
def running_capture(quorate: Path, etcd: Etcd, folder: Path, store: Path) -> Iterator[Capture]:
    """Has stored its full snapshot when it is handed over."""
    folder.mkdir()
    store.mkdir()
    order = {
        "id": "bench",
        "store": {"url": f"file://{store}"},
        "owner": "bench/demo",
        "ownerUid": "bench",
        "epoch": 1,
        "fullSchedule": "0 0 1 1 *",
        "deltaPeriod": "5s",
        "retention": "7d",
    }
    (folder / "order").write_text(json.dumps(order))
    command: Command = [
        quorate,
        "capture",
        "--order-file=order",
        "--report-file=report",
        f"--etcd-socket={etcd.socket}",
    ]
    with serving(command, folder) as server:
        capture = Capture(server, etcd, folder / "report")
        capture.catch_up()
        yield capture

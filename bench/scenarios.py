"""What is measured. Quorate and the baseline are timed by the same client, from before `kubectl` is started."""

import argparse
import re
import secrets
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/e2e"))

from harness import ROOT, AuditLog, Cluster, Etcd, Namespace, Writer, eventually  # type: ignore[import]
from harness.checks import peer_schemes, wait_whole  # type: ignore[import]
from harness.operator import Operator  # type: ignore[import]
from harness.processes import etcd_of, processes_of  # type: ignore[import]
from harness.programs import in_lab  # type: ignore[import]
from harness.writer import Gateway  # type: ignore[import]

Json = dict[str, Any]

POLL = 0.05
WRITE_EVERY = 0.02
# etcd changes no membership until its members have been connected for five seconds.
SETTLE = 6.0
MEGABYTE = 1e6
BASELINE = (ROOT / "tests/lab/baseline-etcd.yaml").read_text()
DEFAULT_VERSION = re.findall(r"image: \S+:v(\S+)", BASELINE)[0]


@dataclass(frozen=True)
class BaselineRound:
    first_write: float
    start: float
    roll_gap: float
    etcd_megabytes: float


@dataclass(frozen=True)
class QuorateRound:
    first_write: float
    flag_roll: float
    roll_gap: float
    election_timeout: float
    lost_volume: float
    one_to_three: float
    agent_megabytes: float


@dataclass(frozen=True)
class Idle:
    operator_megabytes: float
    operator_writes: int
    baseline_writes: int


def require_lab(parser: argparse.ArgumentParser) -> None:
    if not in_lab():
        parser.error(f"this runs only inside the lab: tests/lab/kubelab exec /usr/bin/python3 bench/{parser.prog}")


@contextmanager
def new_namespace() -> Iterator[Namespace]:
    """Waits for its deletion, so that one measurement does not pay for the last one's end."""
    namespace = Namespace.create(f"bench-{secrets.token_hex(2)}")
    try:
        namespace.wait("serviceaccount", "default", lambda _: True)
        yield namespace
    finally:
        namespace.delete()


@contextmanager
def steady_writer(etcd: Etcd) -> Iterator[Writer]:
    """A time counts only if no acknowledged write was lost."""
    with Writer(etcd, interval=WRITE_EVERY) as writer:
        time.sleep(SETTLE)
        writer.longest_gap = 0.0
        yield writer
        writer.wait_for_write()
    writer.verify()


def wait_answer(etcd: Etcd, path: str, request: dict[str, str], check: Callable[[Json | None], bool] = bool) -> None:
    with closing(Gateway(etcd)) as gateway:
        eventually(lambda: check(gateway.call(path, request, 0.5)), f"an answer to {path}", 300, POLL)


def wait_write(etcd: Etcd) -> None:
    wait_answer(etcd, "kv/put", {"key": "Zmlyc3Q=", "value": "d3JpdGU="})


def baseline_hosts(namespace: Namespace) -> list[str]:
    return [f"baseline-{ordinal}.baseline.{namespace.name}.svc" for ordinal in range(3)]


def start_baseline(namespace: Namespace, version: str = DEFAULT_VERSION) -> tuple[float, float]:
    """Returns the seconds to the first write through the Service, and to three members that each serve a read."""
    began = time.monotonic()
    namespace.apply(BASELINE.replace(DEFAULT_VERSION, version))
    wait_write(Etcd([f"baseline-client.{namespace.name}.svc"]))
    first_write = time.monotonic() - began
    for host in baseline_hosts(namespace):
        wait_answer(Etcd([host]), "kv/range", {"key": "Zmlyc3Q="})
    return first_write, time.monotonic() - began


def measure_baseline(version: str) -> BaselineRound:
    with new_namespace() as namespace:
        first_write, start = start_baseline(namespace, version)
        with steady_writer(Etcd(baseline_hosts(namespace))) as writer:
            namespace.kubectl("rollout", "restart", "statefulset/baseline")
            namespace.kubectl("rollout", "status", "statefulset/baseline", timeout=300)
        resident = max(etcd_of(pod).resident_bytes() for pod in namespace.list("pods"))
        return BaselineRound(first_write, start, writer.longest_gap, resident / MEGABYTE)


def own_megabytes(pods: list[Json]) -> float:
    """The largest resident size of the first process in any of the Pods: the agent, or the operator."""
    return max(float(processes_of(pod)[0].resident_bytes()) for pod in pods) / MEGABYTE


def time_creation(cluster: Cluster, version: str) -> float:
    began = time.monotonic()
    cluster.apply(version=version)
    secret = f"{cluster.name}-client-tls"
    cluster.namespace.wait("secret", secret, lambda _: True)
    wait_write(cluster.etcd(tls=secret))
    return time.monotonic() - began


def time_flag_roll(cluster: Cluster) -> tuple[float, float]:
    """Returns the seconds until Ready, and the longest gap between acknowledged writes."""
    with steady_writer(cluster.etcd(*cluster.members())) as writer:
        began = time.monotonic()
        cluster.patch(etcd={"flags": {"snapshot-count": "5000"}}).wait_ready()
        seconds = time.monotonic() - began
        assert [etcd.flags["snapshot-count"] for etcd in cluster.processes().values()] == ["5000"] * 3
    return seconds, writer.longest_gap


def time_lost_volume(cluster: Cluster) -> float:
    """From emptying a follower's volume and killing its container, to three voters without it."""
    victim, survivor = cluster.followers()
    client = cluster.etcd(survivor)

    def is_healed(reply: Json | None) -> bool:
        voters = [each.get("name") for each in reply["members"] if not each.get("isLearner")] if reply else []
        return len(voters) == 3 and victim not in voters

    with steady_writer(cluster.etcd(*cluster.members())):
        began = time.monotonic()
        cluster.lose_disk(victim)
        wait_answer(client, "cluster/member/list", {}, is_healed)
        seconds = time.monotonic() - began
        wait_whole(cluster)
    return seconds


def time_one_to_three(cluster: Cluster, version: str) -> float:
    wait_whole(cluster.apply(replicas=1, version=version, tls={"peer": {"mode": "Disabled"}}))
    with steady_writer(cluster.etcd()):
        began = time.monotonic()
        cluster.patch(replicas=3, tls={"peer": {"mode": "Managed"}}).wait_ready()
        seconds = time.monotonic() - began
        assert len(wait_whole(cluster)) == 3 and peer_schemes(cluster) == {"https"}
    return seconds


def measure_quorate(version: str) -> QuorateRound:
    with new_namespace() as namespace:
        cluster = Cluster(namespace, "demo")
        first_write = time_creation(cluster, version)
        wait_whole(cluster)
        flag_roll, roll_gap = time_flag_roll(cluster)
        election_timeout = int(cluster.processes()["demo-0"].flags.get("election-timeout", 1000)) / 1000
        lost_volume = time_lost_volume(cluster)
        agent = own_megabytes(list(cluster.pods().values()))
    with new_namespace() as namespace:
        one_to_three = time_one_to_three(Cluster(namespace, "demo"), version)
    return QuorateRound(first_write, flag_roll, roll_gap, election_timeout, lost_volume, one_to_three, agent)


def measure_idle(seconds: float) -> Idle:
    """Three clusters beside the baseline. Leases are left out: the operator renews one, whatever its clusters."""
    operator = Operator(undo=None, may_disrupt=False)
    with new_namespace() as namespace, new_namespace() as plain:
        start_baseline(plain)
        for cluster in [Cluster(namespace, name).apply() for name in ("red", "green", "blue")]:
            wait_whole(cluster)
        time.sleep(SETTLE)
        ours, theirs = operator.audit(), AuditLog(namespace=plain.name)
        time.sleep(seconds)
        return Idle(own_megabytes(operator.pods()), len(ours.writes()), len(theirs.writes()))

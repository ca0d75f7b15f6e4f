"""Measures Quorate beside etcd-druid and etcd-io's operator, each with the same client and the same clock.

Run it inside a lab in which they are installed, as docs/testing.md describes. It has no targets.
"""

import argparse
import json
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

from peer_clusters import KINDS, PeerCluster
from rows import columns, spread
from scenarios import MEGABYTE, SETTLE, Json, new_namespace, require_lab, steady_writer, wait_write

# isort: split
from harness import ROOT, Etcd, eventually  # type: ignore[import]
from harness.damage import empty_directory  # type: ignore[import]
from harness.failover import dialling_service  # type: ignore[import]
from harness.faults import Nodes, kill_container  # type: ignore[import]
from harness.processes import processes_of  # type: ignore[import]
from harness.programs import kubectl, run  # type: ignore[import]
from harness.store import Store  # type: ignore[import]
from harness.writer import Gateway  # type: ignore[import]

# Of 1 KiB each.
KEYS = 50_000
# Longer than either's default period of deltas.
UPLOAD_SECONDS = 25
# Longer than the lab takes to give a node up.
WATCH_SECONDS = 30
PATIENCE = 100
COUNT_KEYS = {"key": "AA==", "range_end": "AA==", "count_only": True}

# None stands for what did not happen within PATIENCE.
Figure = tuple[str, float | None]


def call(etcd: Etcd, path: str, request: Json) -> Json:
    with closing(Gateway(etcd)) as gateway:
        reply: Json = gateway.call(path, request, 0.5) or {}
    return reply


def serving_voters(etcd: Etcd) -> dict[str, Etcd]:
    """By name, which is also their Pods'. Each has served a linearizable read."""
    members = call(etcd, "cluster/member/list", {}).get("members", [])
    voters = [each for each in members if each.get("clientURLs") and not each.get("isLearner")]
    clients = {each["name"]: replace(etcd, hosts=[urlsplit(each["clientURLs"][0]).hostname]) for each in voters}
    return {name: client for name, client in clients.items() if call(client, "kv/range", {"key": "AA=="})}


def seconds_until(began: float, check: Callable[[], bool]) -> float | None:
    while time.monotonic() < began + PATIENCE:
        if check():
            return time.monotonic() - began
        time.sleep(0.1)
    return None


def wait_steady(cluster: PeerCluster, etcd: Etcd) -> tuple[dict[str, Json], str]:
    """Returns the Pods by name, and the leader's name."""
    eventually(lambda: len(serving_voters(etcd)) == 3, "three voters", PATIENCE)
    cluster.namespace.kubectl("wait", "pods", "--all", "--for=condition=Ready", "--timeout=120s", timeout=150)
    time.sleep(SETTLE)
    states = {name: call(each, "maintenance/status", {}) for name, each in serving_voters(etcd).items()}
    (leader,) = [name for name, state in states.items() if state["leader"] == state["header"]["member_id"]]
    return {pod["metadata"]["name"]: pod for pod in cluster.namespace.list("pods")}, leader


def largest_megabytes(pods: list[Json], without: tuple[str, ...] = ()) -> float:
    """The resident size of the processes in a Pod's containers."""

    def resident(pod: Json) -> int:
        processes = [each for container in pod["spec"]["containers"] for each in processes_of(pod, container["name"])]
        return sum(each.resident_bytes() for each in processes if each.name not in without)

    return float(max(map(resident, pods))) / MEGABYTE


def roll(cluster: PeerCluster, etcd: Etcd) -> Iterator[Figure]:
    pods, _ = wait_steady(cluster, etcd)
    yield "A member's Pod, at rest (MB)", largest_megabytes(list(pods.values()))
    old = [Path(f"/proc/{processes_of(pod)[-1].pid}") for pod in pods.values()]
    every_member = replace(etcd, hosts=[each.hosts[0] for each in serving_voters(etcd).values()])
    with steady_writer(every_member) as writer:
        began = time.monotonic()
        cluster.change_a_flag()
        seconds = seconds_until(began, lambda: not any(map(Path.exists, old)) and len(serving_voters(etcd)) == 3)
    yield "A flag rolled over three", seconds
    yield "Longest write gap in that roll", writer.longest_gap if seconds else None


def cut_power(cluster: PeerCluster, etcd: Etcd) -> Iterator[Figure]:
    pods, leader = wait_steady(cluster, etcd)
    nodes = Nodes()
    try:
        with dialling_service(cluster.namespace, cluster.service) as failures:
            nodes.stop(pods[leader]["spec"]["nodeName"])
            time.sleep(WATCH_SECONDS)
    finally:
        nodes.restore()
    yield "Leader's power cut, to the last failed connection", max(failures) - min(failures)
    yield "Connections that failed, at 50 a second (count)", len(failures)


def lose_volume(cluster: PeerCluster, etcd: Etcd) -> Iterator[Figure]:
    pods, leader = wait_steady(cluster, etcd)
    # Not the one that lost power, whose next restart the kubelet would hold back.
    followers = [pod for name, pod in pods.items() if name != leader]
    victim = min(followers, key=lambda pod: int(pod["status"]["containerStatuses"][0]["restartCount"]))
    volumes = [each for each in victim["spec"]["volumes"] if "persistentVolumeClaim" in each]
    directory = cluster.namespace.volume(volumes[0]["persistentVolumeClaim"]["claimName"])
    survivor, began = serving_voters(etcd)[leader], time.monotonic()
    empty_directory(directory)
    kill_container(victim)
    yield "Lost volume, to three serving voters", seconds_until(began, lambda: len(serving_voters(survivor)) == 3)


def create_and_disturb(cluster: PeerCluster) -> Iterator[Figure]:
    began = time.monotonic()
    cluster.apply(3)
    etcd = cluster.etcd()
    wait_write(etcd)
    yield "Apply to first write", time.monotonic() - began
    eventually(lambda: len(serving_voters(etcd)) == 3, "three voters", PATIENCE, 0.1)
    yield "Apply to three serving voters", time.monotonic() - began
    assert call(etcd, "maintenance/status", {})["version"] == cluster.version
    yield from roll(cluster, etcd)
    operators = json.loads(kubectl("get", "pods", "-A", "-l", cluster.operator_selector, "-o", "json"))["items"]
    yield "The operator, after that roll (MB)", largest_megabytes(operators)
    yield from cut_power(cluster, etcd)
    # Last, since not every operator heals it.
    yield from lose_volume(cluster, etcd)


def restore(cluster: PeerCluster, store: Store) -> Iterator[Figure]:
    """With one member, which is how etcd-druid restores."""
    namespace = cluster.namespace
    cluster.apply(1, store)
    etcd = cluster.etcd()
    wait_write(etcd)
    (pod,) = namespace.list("pods")
    run(ROOT / "build/tests/backup_workload", "fill", f"{pod['status']['podIP']}:2379", KEYS, timeout=PATIENCE)
    time.sleep(UPLOAD_SECONDS)
    yield "Beside etcd, after backing up 50,000 keys (MB)", largest_megabytes([pod], ("etcd", "etcd-wrapper"))
    count = call(etcd, "kv/range", COUNT_KEYS)["count"]
    namespace.kubectl("delete", cluster.resource, "demo", timeout=PATIENCE)
    namespace.kubectl("delete", "persistentvolumeclaims", "--all", timeout=PATIENCE)
    began = time.monotonic()
    cluster.apply(1, store)
    eventually(lambda: call(etcd, "kv/range", COUNT_KEYS).get("count") == count, "the keys", PATIENCE, 0.05)
    yield "Apply to those keys restored", time.monotonic() - began


def measure(kind: type[PeerCluster], version: str, store: Store) -> Iterator[Figure]:
    with new_namespace() as namespace:
        yield from create_and_disturb(kind(namespace, version))
    if kind.has_backup:
        with new_namespace() as namespace:
            yield from restore(kind(namespace, version), store)


def cell(title: str, figures: list[float | None]) -> str:
    known = [each for each in figures if each is not None]
    if len(known) < len(figures):
        return f"not within {PATIENCE} s, in {len(figures) - len(known)} of {len(figures)}"
    if not known:
        return "-"
    return f"{median(known):.0f}" if title.endswith(("(MB)", "(count)")) else spread(known)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--version", required=True, help="of the etcd that is compiled into etcd-wrapper")
    parser.add_argument("--only", choices=[kind.title for kind in KINDS], action="append")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be above zero")
    require_lab(parser)
    kinds = [kind for kind in KINDS if not arguments.only or kind.title in arguments.only]
    for kind in kinds:
        if not kubectl("get", "crd", kind.resource, "--ignore-not-found"):
            parser.error(f"{kind.title} is not installed in the lab: there is no CRD {kind.resource}")

    figures: dict[str, dict[str, list[float | None]]] = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as directory:
        store = Store(Path(directory))
        try:
            store.start()
            # In turns, so that a change in the machine's load falls on all.
            for kind in kinds * arguments.rounds:
                for title, figure in measure(kind, arguments.version, store):
                    figures[title][kind.title].append(figure)
                    print(f"{kind.title}: {title}: {cell(title, [figure])}", file=sys.stderr)
        finally:
            store.stop()
    rows = [[title, *(cell(title, each[kind.title]) for kind in kinds)] for title, each in figures.items()]
    print(columns([["Measure", *(kind.title for kind in kinds)], *rows]))
    return 0


if __name__ == "__main__":
    sys.exit(main())

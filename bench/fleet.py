"""Measures the operator with a fleet and with a tenth of it, and fails if a target is missed.

It needs root, for a network namespace of its own. The programs' logs are build/fleet-*.log.
"""

import argparse
import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from fleet_programs import Operator, Site, isolate
from rows import Row, table, time_row

API = "/apis/quorate.dev/v1"
CLUSTERS_IN_A_NAMESPACE = 10
FAULTS = 9
STUCK = 100
TAKEOVER_SECONDS = 120
# For each cluster. docs/limits.md tells users to allow a little more.
ALLOWANCE_MB = 0.8
# Half of what a cluster's creation takes if every step lists everything.
REQUESTS = 127


@dataclass(frozen=True)
class Rest:
    megabytes: float
    cores: float
    writes: int


def idle_seconds(count: int) -> float:
    """Long enough for the operator to look at each idle cluster, which it does at four a second at most."""
    return max(60, count / 4) + 5


def tell(what: str, figure: object) -> None:
    print(f"{what}: {figure}", file=sys.stderr)


def path_of(number: int) -> str:
    return f"{API}/namespaces/fleet-{number // CLUSTERS_IN_A_NAMESPACE}/etcdclusters"


def converge(site: Site, count: int, shards: tuple[str, ...] = ()) -> float:
    """Returns the seconds from the first of them being made until all are Ready."""
    for number in range(0, count, CLUSTERS_IN_A_NAMESPACE):
        site.call("POST", "/api/v1/namespaces", {"metadata": {"name": f"fleet-{number // CLUSTERS_IN_A_NAMESPACE}"}})

    def create(number: int) -> None:
        manifest = {"apiVersion": "quorate.dev/v1", "kind": "EtcdCluster", "spec": {"replicas": 3}}
        labels = {"quorate.dev/shard": shards[number % len(shards)]} if shards else {}
        site.call("POST", path_of(number), manifest | {"metadata": {"name": f"c{number}", "labels": labels}})

    began = time.monotonic()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(create, range(count)))
    wait_ready(site, count, generation=1)
    seconds = time.monotonic() - began
    tell(f"{count} clusters converge, with {site.requests() // count} requests for each", f"{seconds:.1f} s")
    return seconds


def wait_ready(site: Site, count: int, generation: int) -> None:
    ready = set()
    for cluster in site.watch(f"{API}/etcdclusters"):
        for it in cluster.get("status", {}).get("conditions", []):
            if (it["type"], it["status"], it["observedGeneration"]) == ("Ready", "True", generation):
                ready.add(cluster["metadata"]["name"])
        if len(ready) == count:
            return


def roll(site: Site, count: int) -> None:
    for number in range(count):
        site.call("PATCH", f"{path_of(number)}/c{number}", {"spec": {"etcd": {"flags": {"max-wals": "4"}}}})
    wait_ready(site, count, generation=2)


def wait_quiet(site: Site) -> None:
    for _ in range(10):
        writes = site.writes()
        time.sleep(12)
        if site.writes() == writes:
            return


def rest(site: Site, operator: Operator, seconds: float) -> Rest:
    wait_quiet(site)
    writes, used = site.writes(), operator.processor_seconds()
    time.sleep(seconds)
    figures = Rest(operator.megabytes(), (operator.processor_seconds() - used) / seconds, site.writes() - writes)
    tell("at rest", figures)
    return figures


def take_over(site: Site, leader: Operator) -> int:
    """Returns the writes from a leader's death until its successor has had time to dial every agent."""
    site.start_operator(2)
    writes = site.writes()
    leader.process.kill()
    lease = "/apis/coordination.k8s.io/v1/namespaces/default/leases/quorate"
    while json.loads(site.call("GET", lease))["spec"]["holderIdentity"] != "replica-2":
        time.sleep(1)
    time.sleep(TAKEOVER_SECONDS)
    tell("writes at a takeover", site.writes() - writes)
    return site.writes() - writes


def get_stuck(site: Site, numbers: range) -> None:
    """Half have a change to roll and agents that never answer, and half have no quorum."""
    for number in numbers:
        site.strike("hang" if number % 2 else "freeze", f"c{number}")
        site.call("PATCH", f"{path_of(number)}/c{number}", {"spec": {"etcd": {"flags": {"snapshot-count": "5000"}}}})
    time.sleep(20)


def react(site: Site) -> list[float]:
    seconds = []
    for number in range(FAULTS):
        seconds.append(site.seconds_to_act(f"c{number}"))
        time.sleep(3)
    tell("faults are acted on", seconds)
    return seconds


def measure(size: int) -> list[Row]:
    with Site() as site:
        operator, other_shard = site.start_operator(1), site.start_operator(3, shard="other")
        converge(site, FAULTS)
        few = rest(site, operator, 1)
        alone_megabytes = other_shard.megabytes()
        alone = react(site)
    with Site() as site:
        operator = site.start_operator(1)
        tenth = converge(site, size // 10)
        tenth_at_rest = rest(site, operator, idle_seconds(size // 10))
    with Site() as site:
        operator = site.start_operator(1)
        whole = converge(site, size)
        requests = site.requests() / size
        roll(site, size)
        other_shard = site.start_operator(3, shard="other")
        at_rest = rest(site, operator, idle_seconds(size))
        of_others = (other_shard.megabytes() - alone_megabytes) / size
        writes = take_over(site, operator)
        get_stuck(site, range(size - STUCK, size))
        beside_stuck = react(site)

    rows = [
        time_row(f"{size} clusters converge, beside {size // 10}", [whole], [tenth], 12),
        Row("Requests for each cluster created", f"{requests:.0f}", "-", None, f"<= {REQUESTS}", requests <= REQUESTS),
        Row("Memory for each of another shard", f"{of_others:.2f} MB", "-", None, "<= 0.2 MB", of_others <= 0.2),
    ]
    for count, idle in ((size // 10, tenth_at_rest), (size, at_rest)):
        each = (idle.megabytes - few.megabytes) / (count - FAULTS)
        rows += [
            Row(
                f"Memory for each of {count}",
                f"{each:.2f} MB",
                "-",
                None,
                f"<= {ALLOWANCE_MB} MB",
                each <= ALLOWANCE_MB,
            ),
            Row(f"Of a core, {count} idle", f"{idle.cores:.1%}", "-", None, "< 5%", idle.cores < 0.05),
            Row(f"Writes, {count} idle", str(idle.writes), "-", None, "0", idle.writes == 0),
        ]
    rows.append(time_row(f"A fault beside {STUCK} stuck clusters", beside_stuck, alone, 2))
    return [*rows, Row("Writes at a takeover", str(writes), "-", None, "0", writes == 0)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clusters", type=int, default=1000)
    size = parser.parse_args().clusters
    if size < STUCK + FAULTS:
        parser.error(f"--clusters must be at least {STUCK + FAULTS}")
    isolate()
    rows = measure(size)
    print(f"{table(rows)}\n\nProcessors: {os.cpu_count()}. Memory is that beyond an operator with {FAULTS} clusters,")
    print("and for the whole fleet after a roll of every cluster.")
    return 0 if all(row.met for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())

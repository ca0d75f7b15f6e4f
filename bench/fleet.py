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
# What docs/limits.md tells users to allow for each cluster.
ALLOWANCE_MB = 1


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


def converge(site: Site, count: int) -> float:
    """Returns the seconds from the first of them being made until all are Ready."""
    for number in range(0, count, CLUSTERS_IN_A_NAMESPACE):
        site.call("POST", "/api/v1/namespaces", {"metadata": {"name": f"fleet-{number // CLUSTERS_IN_A_NAMESPACE}"}})

    def create(number: int) -> None:
        manifest = {"apiVersion": "quorate.dev/v1", "kind": "EtcdCluster", "spec": {"replicas": 3}}
        site.call("POST", path_of(number), manifest | {"metadata": {"name": f"c{number}"}})

    began, ready = time.monotonic(), set()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(create, range(count)))
    for cluster in site.watch(f"{API}/etcdclusters"):
        if any(
            it["type"] == "Ready" and it["status"] == "True" for it in cluster.get("status", {}).get("conditions", [])
        ):
            ready.add(cluster["metadata"]["name"])
        if len(ready) == count:
            break
    seconds = time.monotonic() - began
    tell(f"{count} clusters converge, with {site.writes() // count} writes for each", f"{seconds:.1f} s")
    return seconds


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
        operator = site.start_operator(1)
        converge(site, FAULTS)
        few = rest(site, operator, 1)
        alone = react(site)
    with Site() as site:
        operator = site.start_operator(1)
        tenth = converge(site, size // 10)
        tenth_at_rest = rest(site, operator, idle_seconds(size // 10))
    with Site() as site:
        operator = site.start_operator(1)
        whole = converge(site, size)
        at_rest = rest(site, operator, idle_seconds(size))
        writes = take_over(site, operator)
        get_stuck(site, range(size - STUCK, size))
        beside_stuck = react(site)

    rows = [time_row(f"{size} clusters converge, beside {size // 10}", [whole], [tenth], 12)]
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
    print(f"{table(rows)}\n\nProcessors: {os.cpu_count()}. Memory is that beyond an operator with {FAULTS} clusters.")
    return 0 if all(row.met for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())

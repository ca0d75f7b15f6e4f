"""Measures what clients see when a member dies, crawls or is maintained, and fails if a target is missed.

Run it inside a lab in which Quorate is installed and nothing else is going on, as `make bench` does.
"""

import sys
import time
from contextlib import closing
from statistics import median

from rows import Row, spread, table
from scenarios import SETTLE, new_namespace, steady_writer
from sites import ELECTION_TIMEOUT, PATIENCE, SPEC, fill, rounds_and_scale

# isort: split
from harness import Cluster, Etcd  # type: ignore[import]
from harness.checks import wait_whole  # type: ignore[import]
from harness.failover import crawling, dialling, lead_from  # type: ignore[import]
from harness.faults import Nodes, members_away_from  # type: ignore[import]
from harness.operator import Operator  # type: ignore[import]
from harness.writer import Gateway  # type: ignore[import]

# Of 1 KiB each, which with etcd's own overhead is two gigabytes.
KEYS = 1_460_000
# Longer than the lab takes to give a node up, so that a failure to act shows as that time.
WATCH_SECONDS = 22


def time_power_cut(with_operator: bool) -> float:
    """From the first failed new connection through the Service to the last."""
    operator, nodes = Operator(undo=None, may_disrupt=False), Nodes()
    # So that the operator's replicas are on two nodes, wherever the last cut has left them.
    operator.namespace.kubectl("rollout", "restart", "deployment/quorate")
    operator.namespace.kubectl("rollout", "status", "deployment/quorate", timeout=180)
    with new_namespace() as namespace:
        cluster = Cluster(namespace, "demo")
        wait_whole(cluster.apply())
        away = members_away_from(cluster, operator).popitem()[1]
        node = operator.leader()["spec"]["nodeName"] if with_operator else away
        lead_from(cluster, node)
        try:
            with steady_writer(cluster.etcd(*cluster.members())), dialling(cluster) as failures:
                nodes.stop(node)
                time.sleep(WATCH_SECONDS)
        finally:
            nodes.restore()
    return float(max(failures) - min(failures))


def write_latencies(etcd: Etcd, seconds: float) -> list[tuple[float, float]]:
    """When each write began, and how long it took. Each has a new connection, so it goes where the Service sends it."""
    writes, began = [], time.monotonic()
    while (now := time.monotonic()) < began + seconds:
        with closing(Gateway(etcd)) as gateway:
            done = gateway.call("kv/put", {"key": "Zmlyc3Q=", "value": "d3JpdGU="}, 2)
        writes.append((now - began, time.monotonic() - now if done else 2))
        time.sleep(0.02)
    return writes


def time_crawling_leader() -> float:
    """Until no second has a mean latency of more than twice the usual."""
    with new_namespace() as namespace:
        cluster = Cluster(namespace, "demo")
        wait_whole(cluster.apply(tls={"client": {"mode": "Disabled"}}))
        time.sleep(SETTLE)
        etcd, seconds = cluster.etcd(), 25
        usual = median(took for _, took in write_latencies(etcd, 5))
        with crawling(cluster.processes()[cluster.status()["leader"]]):
            writes = write_latencies(etcd, seconds)
    by_second = [[took for began, took in writes if int(began) == second] for second in range(seconds)]
    slow = [second for second, each in enumerate(by_second) if not each or sum(each) / len(each) > 2 * usual]
    return max(slow) + 1


def gaps_in_maintenance(keys: int) -> list[Row]:
    with new_namespace() as namespace:
        cluster = Cluster(namespace, "demo").apply(**SPEC).wait_ready()
        size = fill(cluster, keys)
        cluster.patch(replicas=3).wait_ready(PATIENCE)
        rows = []
        for title, task in (
            ("replacement", {"replaceMember": {"member": cluster.status()["leader"]}}),
            ("roll", {"restart": {}}),
            ("defragmentation", {"defragment": {}}),
        ):
            with steady_writer(cluster.etcd(*cluster.members())) as writer:
                cluster.run_task(timeout=PATIENCE, **task)
            rows.append(election_row(f"Longest write gap in a {title}, {size / 1e9:.1f} GB", [writer.longest_gap], 1))
    return rows


def election_row(measure: str, seconds: list[float], limit: float) -> Row:
    ratio = median(seconds) / ELECTION_TIMEOUT
    return Row(measure, spread(seconds), f"{ELECTION_TIMEOUT:g} s", ratio, f"ratio <= {limit:g}", ratio <= limit)


def main() -> int:
    arguments = rounds_and_scale(__doc__)
    rounds = range(arguments.rounds)
    rows = [
        election_row("Leader's power cut, to the last failed connection", [time_power_cut(False) for _ in rounds], 3),
        election_row("The same, with the operator's leader", [time_power_cut(True) for _ in rounds], 6),
        election_row("A crawling leader, until writes are quick again", [time_crawling_leader() for _ in rounds], 15),
    ]
    print(table(rows), file=sys.stderr)
    rows += gaps_in_maintenance(int(KEYS * arguments.scale))
    print(f"{table(rows)}\n\nThe baseline is etcd's election timeout.")
    return 0 if all(row.met for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())

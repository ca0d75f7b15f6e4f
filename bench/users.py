"""Measures many EtcdUsers of one cluster, and fails if a target is missed.

Run it inside a lab in which Quorate is installed and nothing else is going on, as `make bench` does.
"""

import argparse
import sys
import time

from rows import Row, table, time_row
from scenarios import new_namespace, require_lab

# isort: split
from harness import Cluster, Namespace  # type: ignore[import]
from harness.users import user, wait_user  # type: ignore[import]

FEW = 5
CHANGES = 5
PATIENCE = 900


def add(namespace: Namespace, numbers: range) -> tuple[float, float]:
    """Returns the seconds until the first is Ready, and until all are."""
    names = [f"user-{number:04}" for number in numbers]
    began = time.monotonic()
    namespace.apply({"apiVersion": "v1", "kind": "List", "items": [user(name, f"/{name}/") for name in names]})
    wait_user(namespace, names[0], "Ready")
    first = time.monotonic() - began
    wait_user(namespace, names[-1], "Ready", PATIENCE)
    namespace.kubectl("wait", "etcdusers", "--all", "--for=condition=Ready", f"--timeout={PATIENCE}s", timeout=PATIENCE)
    print(f"{len(names)} more are Ready after {time.monotonic() - began:.1f} s", file=sys.stderr)
    return first, time.monotonic() - began


def time_changes(cluster: Cluster) -> list[float]:
    """From an edit until it is Ready. The user must then have its new prefix."""
    name, seconds = "user-0000", []
    client = cluster.etcd(tls=f"{name}-etcd-user")
    for _ in range(CHANGES):
        time.sleep(2)
        prefix, began = f"/{time.time_ns()}/", time.monotonic()
        cluster.namespace.apply(user(name, prefix))
        wait_user(cluster.namespace, name, "Ready")
        seconds.append(time.monotonic() - began)
        client.put(f"{prefix}key", "value")
    return seconds


def measure(count: int) -> list[Row]:
    with new_namespace() as namespace:
        cluster = Cluster(namespace, "demo").apply(auth={"enabled": True}).wait_ready()
        add(namespace, range(FEW))
        among_few = time_changes(cluster)
        first, last = add(namespace, range(FEW, FEW + 50))
        add(namespace, range(FEW + 50, count))
        among_many = time_changes(cluster)
    return [
        time_row("The first of 50 is Ready; the last", [first], [last], 0.25),
        time_row(f"One change among {count}; among {FEW}", among_many, among_few, 1.5),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=500)
    count = parser.parse_args().users
    if count <= FEW + 50:
        parser.error(f"--users must be above {FEW + 50}")
    require_lab(parser)
    rows = measure(count)
    print(table(rows))
    return 0 if all(row.met for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())

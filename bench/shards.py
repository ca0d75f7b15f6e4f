"""Measures several installations that share one fleet, and fails if a target is missed.

It needs root, for a network namespace of its own. The programs' logs are build/fleet-*.log.
"""

import argparse
import os
import sys
import time

from fleet import ALLOWANCE_MB, converge, idle_seconds, wait_quiet
from fleet_programs import Site, isolate
from rows import Row, table

SHARDS = ("red", "green", "blue")


def measure(size: int) -> list[Row]:
    own = size // len(SHARDS)
    with Site() as site:
        operators = [site.start_operator(number, shard) for number, shard in enumerate(SHARDS, 1)]
        wait_quiet(site)
        empty = min(each.megabytes() for each in operators)
        converge(site, size, SHARDS)
        wait_quiet(site)
        writes, used = site.writes(), [each.processor_seconds() for each in operators]
        time.sleep(idle_seconds(own))
        writes = site.writes() - writes
        busiest = max(each.processor_seconds() - before for each, before in zip(operators, used, strict=True))
        megabytes = max(each.megabytes() for each in operators)
    each, cores = (megabytes - empty) / own, busiest / idle_seconds(own)
    # What it keeps of the others' clusters counts against its own.
    memory = f"{each:.2f} MB, {megabytes:.0f} MB in all"
    return [
        Row(f"Memory for each of a shard's {own}", memory, "-", None, f"<= {ALLOWANCE_MB} MB", each <= ALLOWANCE_MB),
        Row("Of a core, for the busiest at rest", f"{cores:.1%}", "-", None, "< 5%", cores < 0.05),
        Row(f"Writes, {size} idle", str(writes), "-", None, "0", writes == 0),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clusters", type=int, default=3000)
    size = parser.parse_args().clusters
    if size < len(SHARDS):
        parser.error(f"--clusters must be at least {len(SHARDS)}")
    isolate()
    rows = measure(size)
    print(f"{table(rows)}\n\nProcessors: {os.cpu_count()}. Memory for each is that beyond an operator with none.")
    return 0 if all(row.met for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())

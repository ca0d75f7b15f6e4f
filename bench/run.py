"""Measures Quorate beside tests/lab/baseline-etcd.yaml in one run, and fails if a target is missed.

Run it inside a lab in which Quorate is installed and nothing else is going on, as `make bench` does.
"""

import argparse
import os
import sys

from rows import Row, table, time_row
from scenarios import (
    DEFAULT_VERSION,
    BaselineRound,
    Idle,
    QuorateRound,
    measure_baseline,
    measure_idle,
    measure_quorate,
    require_lab,
)

NOTES = """\
Times are medians, with the range; gaps and memory are the worst seen. Ratio is Quorate over Baseline.
The baseline is plain etcd in a StatefulSet, with no TLS. Its column holds: its own first write; for the three
changes, its time from apply to three serving members; its own gap in `kubectl rollout restart`; for memory, one
etcd process; and all writes in its namespace. The operator's renewals of its Lease are not counted as writes."""


def memory_row(measure: str, ours: float, theirs: float, limit: float) -> Row:
    return Row(measure, f"{ours:.1f} MB", f"{theirs:.1f} MB", ours / theirs, f"<= {limit:g} MB", ours <= limit)


def gap_row(ours: list[QuorateRound], theirs: list[BaselineRound]) -> Row:
    gap, plain = max(each.roll_gap for each in ours), max(each.roll_gap for each in theirs)
    limit = min(each.election_timeout for each in ours)
    target = f"< {limit:g} s, one election"
    return Row("Longest write gap in a roll", f"{gap:.2f} s", f"{plain:.2f} s", gap / plain, target, gap < limit)


def writes_row(idle: Idle, seconds: float) -> Row:
    ours, theirs = idle.operator_writes, idle.baseline_writes
    ratio = ours / theirs if theirs else None
    return Row(f"API writes in {seconds:g} s of idling", str(ours), str(theirs), ratio, "0", ours == 0)


def judge(ours: list[QuorateRound], theirs: list[BaselineRound], idle: Idle, idle_seconds: float) -> list[Row]:
    starts = [each.start for each in theirs]
    etcd = max(each.etcd_megabytes for each in theirs)
    return [
        time_row(
            "Apply to first write", [each.first_write for each in ours], [each.first_write for each in theirs], 1.3
        ),
        time_row("Lost volume to three voters", [each.lost_volume for each in ours], starts, 3),
        time_row("A flag rolled over three", [each.flag_roll for each in ours], starts, 3),
        time_row("One to three, with peer TLS", [each.one_to_three for each in ours], starts, 5),
        gap_row(ours, theirs),
        memory_row("Operator's memory, three clusters", idle.operator_megabytes, etcd, 25),
        memory_row("Agent's memory", max(each.agent_megabytes for each in ours), etcd, 20),
        writes_row(idle, idle_seconds),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--idle-seconds", type=float, default=60)
    parser.add_argument("--version", default=DEFAULT_VERSION, help="of etcd, for Quorate and the baseline")
    arguments = parser.parse_args()
    if arguments.rounds < 1 or arguments.idle_seconds <= 0:
        parser.error("--rounds and --idle-seconds must be above zero")
    require_lab(parser)

    # In turns, so that a change in the machine's load falls on both.
    ours, theirs = [], []
    for number in range(1, arguments.rounds + 1):
        theirs.append(measure_baseline(arguments.version))
        print(f"round {number}: {theirs[-1]}", file=sys.stderr)
        ours.append(measure_quorate(arguments.version))
        print(f"round {number}: {ours[-1]}", file=sys.stderr)
    # Last, so that the operator's memory is that after all this work.
    idle = measure_idle(arguments.idle_seconds)

    rows = judge(ours, theirs, idle, arguments.idle_seconds)
    print(f"{table(rows)}\n\nRounds: {arguments.rounds}. Processors: {os.cpu_count()}.\n{NOTES}")
    return 0 if all(row.met for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())

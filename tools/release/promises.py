"""Refuses a change of the CRDs or of the agent's protocol that would break what was written against a release.

A release promises that each of its fields, types, defaults, choices and wire numbers stays, and that none of its
fields gains a restriction. `--record` adds today's to the record, and takes nothing out.

A break is allowed where CHANGELOG.md gives its upgrade step, followed by `<!-- breaks: LINE -->` with the line that
this prints. `<!-- moves: FROM to TO -->` allows the same for the fields under FROM that are now, unchanged, under TO.
"""

import argparse
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from schemas import ROOT, definitions, walk

RECORD = "tests/data/promises.txt"
LIMITS = ("pattern", "format", "minimum", "maximum", "minLength", "maxLength", "maxItems", "maxProperties", "not")


def schema_facts(root: Path) -> Iterator[str]:
    for kind, schema in definitions(root).items():
        for path, field in walk(kind, schema):
            yield f"has {path} {field.get('type', 'any')}"
            yield from (f"has {path} choice {choice}" for choice in field.get("enum", []))
            if "enum" in field:
                yield f"limits {path} to its choices"
            stated = re.findall(r"Default: (.*)\.$", field.get("description", ""))
            yield from (f"has {path} default {default}" for default in stated)
            yield from (f"limits {path} {key} {json.dumps(field[key])}" for key in LIMITS if key in field)
            yield from (f"limits {path} required {name}" for name in field.get("required", []))
            yield from (f"limits {path} rule {each['rule']}" for each in field.get("x-kubernetes-validations", []))


def protocol_facts(root: Path) -> Iterator[str]:
    text = re.sub("//.*", "", (root / "src/agent/protocol/agent.proto").read_text())
    scope: list[str] = []
    for words, end in re.findall(r"([^;{}]*)([;{}])", text):
        statement = " ".join(words.split())
        if end == "{":
            scope.append(statement.split()[-1])
        elif end == "}":
            scope.pop()
        elif not statement.startswith(("option", "reserved")):
            yield f"has {'.'.join(['protocol', *scope])} {statement}"


def without_new_choices(fact: str, known: set[str]) -> str:
    """A rule that takes one of several fields may gain one that no release had."""
    path = fact.split()[1]
    if not fact.endswith(".exists_one(given, given)"):
        return fact
    return re.sub(r", has\(self\.(\w+)\)", lambda choice: choice[0] if f"{path}.{choice[1]}" in known else "", fact)


def breaches(promised: set[str], present: set[str]) -> list[str]:
    known = {fact.split()[1] for fact in promised}
    present = {without_new_choices(fact, known) for fact in present}
    gone = [f"no longer: {fact}" for fact in promised - present if fact.startswith("has ")]
    new = [f"now: {fact}" for fact in present - promised if fact.startswith("limits ") and fact.split()[1] in known]
    return sorted(gone + new)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, default=ROOT)
    parser.add_argument("--record", action="store_true")
    arguments = parser.parse_args()
    record = arguments.root / RECORD
    promised = set(record.read_text().splitlines())
    present = {*schema_facts(arguments.root), *protocol_facts(arguments.root)}
    if arguments.record:
        promised |= present
        record.write_text("".join(f"{fact}\n" for fact in sorted(promised)))
    changelog = (arguments.root / "CHANGELOG.md").read_text()
    allowed = re.findall(r"<!-- breaks: (.*?) -->", changelog)
    for old, new in re.findall(r"<!-- moves: (\S+) to (\S+) -->", changelog):
        moved = (fact for fact in present if fact.startswith(f"has {new}."))
        allowed += [f"no longer: {fact.replace(new, old, 1)}" for fact in moved]
    found = [breach for breach in breaches(promised, present) if breach not in allowed]
    for breach in found:
        print(breach, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())

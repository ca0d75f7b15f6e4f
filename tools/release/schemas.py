"""The chart's CRDs, field by field."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import]

ROOT = Path(__file__).resolve().parents[2]
Schema = dict[str, Any]


def walk(path: str, schema: Schema) -> Iterator[tuple[str, Schema]]:
    yield path, schema
    for name, part in schema.get("properties", {}).items():
        yield from walk(f"{path}.{name}", part)
    if "items" in schema:
        yield from walk(f"{path}[]", schema["items"])


def definitions(root: Path = ROOT) -> dict[str, Schema]:
    """Returns each kind's schema."""
    found = [yaml.load(file.read_text(), yaml.CSafeLoader)["spec"] for file in sorted(root.glob("deploy/chart/crds/*"))]
    return {each["names"]["kind"]: each["versions"][0]["schema"]["openAPIV3Schema"] for each in found}

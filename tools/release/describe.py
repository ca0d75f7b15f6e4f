"""Writes a release's bill of materials and its krew manifest into the folder that holds its files."""

import argparse
import hashlib
import json
from pathlib import Path
from urllib.parse import quote

import yaml  # type: ignore[import]


def bill_of_materials(folder: Path, version: str) -> dict[str, object]:
    """In CycloneDX. No scanner can tell what a static executable holds."""
    libraries = [line.split() for line in (folder / "libraries.txt").read_text().splitlines()]
    components = [
        {"type": "library", "name": name, "version": release, "purl": f"pkg:deb/debian/{name}@{quote(release)}"}
        for name, release in libraries
    ]
    return {
        "bomFormat": "CycloneDX",
        "specVersion": "1.5",
        "metadata": {"component": {"type": "application", "name": "quorate", "version": version}},
        "components": components,
    }


def krew_manifest(folder: Path, version: str, url: str) -> dict[str, object]:
    platforms = []
    for archive in sorted(folder.glob(f"quorate-{version}-linux-*.tar.gz")):
        name = archive.name.removesuffix(".tar.gz")
        platforms.append(
            {
                "selector": {"matchLabels": {"os": "linux", "arch": name.rsplit("-", 1)[1]}},
                "uri": f"{url}/{archive.name}",
                "sha256": hashlib.sha256(archive.read_bytes()).hexdigest(),
                "files": [{"from": f"{name}/{file}", "to": "."} for file in ("quorate", "LICENSE")],
                "bin": "quorate",
            }
        )
    spec = {"version": f"v{version}", "shortDescription": "Inspect, back up and restore etcd", "platforms": platforms}
    header = {"apiVersion": "krew.googlecontainertools.github.com/v1alpha2", "kind": "Plugin"}
    return {**header, "metadata": {"name": "quorate"}, "spec": spec}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("version")
    parser.add_argument("url", help="where the folder's files will be published")
    arguments = parser.parse_args()
    folder, version = arguments.folder, arguments.version
    (folder / f"quorate-{version}.cdx.json").write_text(json.dumps(bill_of_materials(folder, version), indent=2))
    (folder / "krew.yaml").write_text(yaml.safe_dump(krew_manifest(folder, version, arguments.url), sort_keys=False))


if __name__ == "__main__":
    main()

"""Packs the executable into an OCI archive. The same executable always gives the same bytes."""

import argparse
import hashlib
import io
import json
import subprocess
import tarfile
import tempfile
from pathlib import Path

# By an ELF header's e_machine: the name in an image, and in the GNU tools.
ARCHITECTURES = {62: ("amd64", "x86_64"), 183: ("arm64", "aarch64")}


def architecture_of(executable: bytes) -> tuple[str, str]:
    return ARCHITECTURES[int.from_bytes(executable[18:20], "little")]


def stripped(executable: Path) -> bytes:
    strip = f"{architecture_of(executable.read_bytes())[1]}-linux-gnu-strip"
    with tempfile.TemporaryDirectory() as directory:
        copy = Path(directory) / "stripped"
        subprocess.run([strip, "-o", copy, executable], check=True)
        return copy.read_bytes()


def tar(files: dict[str, bytes], mode: int) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for name, content in sorted(files.items()):
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(content), mode
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def encode(document: object) -> bytes:
    return json.dumps(document, sort_keys=True, separators=(",", ":")).encode()


def digest(blob: bytes) -> str:
    return f"sha256:{hashlib.sha256(blob).hexdigest()}"


def blob_path(blob: bytes) -> str:
    return "blobs/" + digest(blob).replace(":", "/")


def describe(blob: bytes, kind: str) -> dict[str, object]:
    return {"mediaType": f"application/vnd.oci.image.{kind}", "digest": digest(blob), "size": len(blob)}


def image(executable: bytes, reference: str) -> bytes:
    layer = tar({"quorate": executable}, 0o755)
    config = encode(
        {
            "architecture": architecture_of(executable)[0],
            "os": "linux",
            "config": {"Entrypoint": ["/quorate"], "User": "65532:65532"},
            "rootfs": {"type": "layers", "diff_ids": [digest(layer)]},
        }
    )
    manifest = encode(
        {
            "schemaVersion": 2,
            "mediaType": "application/vnd.oci.image.manifest.v1+json",
            "config": describe(config, "config.v1+json"),
            "layers": [describe(layer, "layer.v1.tar")],
        }
    )
    names = {"io.containerd.image.name": reference, "org.opencontainers.image.ref.name": reference}
    index = {"schemaVersion": 2, "manifests": [describe(manifest, "manifest.v1+json") | {"annotations": names}]}
    for_docker_load = [{"Config": blob_path(config), "RepoTags": [reference], "Layers": [blob_path(layer)]}]
    files = {
        "oci-layout": encode({"imageLayoutVersion": "1.0.0"}),
        "index.json": encode(index),
        "manifest.json": encode(for_docker_load),
    }
    return tar(files | {blob_path(blob): blob for blob in (layer, config, manifest)}, 0o644)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("executable", type=Path)
    parser.add_argument("archive", type=Path)
    parser.add_argument("reference", help="NAME:TAG")
    arguments = parser.parse_args()
    arguments.archive.write_bytes(image(stripped(arguments.executable), arguments.reference))


if __name__ == "__main__":
    main()

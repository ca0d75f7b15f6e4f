"""Runs clang-tidy on src/ and tests/, skipping files that passed with the same content, headers, flags and config."""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "quorate/tidy"
# The build's own compiler is the judge of compiler warnings.
CLANG_TIDY = ["clang-tidy-19", "--quiet", "--extra-arg=-w"]


@cache
def direct_includes(file: Path, build: Path) -> list[Path]:
    folders = (file.parent, ROOT / "src", ROOT / "tests", build / "generated")
    names = re.findall(r'^\s*#\s*include\s*["<]([^">]+)', file.read_text(), re.MULTILINE)
    return [(folder / name).resolve() for name in names for folder in folders if (folder / name).is_file()]


def inputs(source: Path, build: Path) -> list[Path]:
    found = {folder / ".clang-tidy" for folder in source.parents if (folder / ".clang-tidy").is_file()}
    pending = [source]
    while pending:
        file = pending.pop()
        if file not in found:
            found.add(file)
            pending += direct_includes(file, build)
    return sorted(found)


def stamp(source: Path, settings: str, build: Path) -> Path:
    """Names the file whose presence says that these inputs passed, in any checkout."""
    parts = [settings, *(f"{file}\n{file.read_text()}" for file in inputs(source, build))]
    text = "\0".join(parts).replace(str(build), "BUILD").replace(str(ROOT), "ROOT")
    return PASSED / hashlib.sha256(text.encode()).hexdigest()


def generate_headers(build: Path) -> None:
    """Runs protoc alone. Asking Ninja for a header would first compile the modules that its own depends on."""
    for proto in ROOT.glob("src/*/*.proto"):
        header = "generated" / proto.relative_to(ROOT / "src").with_suffix(".pb.h")
        if not (build / header).exists() or (build / header).stat().st_mtime < proto.stat().st_mtime:
            command = subprocess.check_output(["ninja", "-t", "commands", "-s", str(header)], cwd=build, text=True)
            subprocess.run(command, shell=True, cwd=build, check=True)


def compile_commands(build: Path, wanted: list[Path]) -> dict[Path, str]:
    commands = {
        Path(each["file"]): each["command"] for each in json.loads((build / "compile_commands.json").read_text())
    }
    return {file: command for file, command in commands.items() if any(map(file.is_relative_to, wanted))}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("paths", type=Path, nargs="*", default=[ROOT / "src", ROOT / "tests"])
    arguments = parser.parse_args()
    build = arguments.build.resolve()

    generate_headers(build)
    commands = compile_commands(build, [path.resolve() for path in arguments.paths])
    if not commands:
        parser.error("the build compiles none of these files")
    version = subprocess.check_output([CLANG_TIDY[0], "--version"], text=True).splitlines()[0]
    settings = {source: f"{version} {CLANG_TIDY} {command}" for source, command in commands.items()}
    stamps = {source: stamp(source, settings[source], build) for source in commands}
    stale = [source for source in commands if not stamps[source].exists()]
    PASSED.mkdir(parents=True, exist_ok=True)

    def passes(source: Path) -> bool:
        result = subprocess.run([*CLANG_TIDY, "-p", str(build), str(source)], capture_output=True, text=True)
        if result.returncode != 0:
            print(result.stdout + result.stderr, flush=True)
        elif stamp(source, settings[source], build) == stamps[source]:  # not edited meanwhile
            stamps[source].touch()
        return result.returncode == 0

    with ThreadPoolExecutor(arguments.jobs) as pool:
        failures = list(pool.map(passes, stale)).count(False)
    print(f"clang-tidy: {len(commands)} files, {len(commands) - len(stale)} cached, {failures} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

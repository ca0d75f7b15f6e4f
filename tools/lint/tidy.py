"""Runs clang-tidy on src/ and tests/, skipping files that passed with the same content, headers, flags and config."""

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "quorate"
PASSED = CACHE / "tidy"
CONFIG = ROOT / ".clang-tidy"
# From conda-forge if it can be. Debian's release also searches the system's headers, which doubles the time.
FROM_CONDA = shutil.which("micromamba") is not None
VERSION = "22.1.0" if FROM_CONDA else "19"
CLANG = CACHE / f"clang-{VERSION}" if FROM_CONDA else Path(f"/usr/lib/llvm-{VERSION}")
# The build's own compiler is the judge of compiler warnings. A precompiled header must agree on the optimisation.
FLAGS = ["-w", "-O0"]
# Most of a file's time would go into reading these.
HEADERS = "algorithm chrono condition_variable filesystem functional map mutex ranges set sstream thread variant"
HEADERS += " boost/json/value.hpp"


@cache
def direct_includes(file: Path, build: Path) -> list[Path]:
    folders = (file.parent, ROOT / "src", ROOT / "tests", build / "generated")
    names = re.findall(r'^\s*#\s*include\s*["<]([^">]+)', file.read_text(), re.MULTILINE)
    return [(folder / name).resolve() for name in names for folder in folders if (folder / name).is_file()]


def sources_in(file: Path, build: Path) -> list[Path]:
    """The build compiles a folder's files as one, through a file that includes them."""
    if file.suffix == ".cxx":
        return direct_includes(file, build)
    return [] if file.is_relative_to(build) else [file]


def inputs(source: Path, build: Path) -> list[Path]:
    found: set[Path] = set()
    pending = [source]
    while pending:
        file = pending.pop()
        if file not in found:
            found.add(file)
            pending += direct_includes(file, build)
    return [CONFIG, *sorted(found)]


def stamp(source: Path, settings: str, build: Path) -> Path:
    """Names the file whose presence says that these inputs passed, in any checkout."""
    parts = [settings, *(f"{file}\n{file.read_text()}" for file in inputs(source, build))]
    text = "\0".join(parts).replace(str(build), "BUILD").replace(str(ROOT), "ROOT")
    return PASSED / hashlib.sha256(text.encode()).hexdigest()


def generate_headers(build: Path) -> None:
    """Runs protoc alone. Asking Ninja for a header would first compile the modules that its own depends on."""
    for proto in ROOT.glob("src/**/*.proto"):
        header = "generated" / proto.relative_to(ROOT / "src").with_suffix(".pb.h")
        if not (build / header).exists() or (build / header).stat().st_mtime < proto.stat().st_mtime:
            command = subprocess.check_output(["ninja", "-t", "commands", "-s", str(header)], cwd=build, text=True)
            subprocess.run(command, shell=True, cwd=build, check=True)


def compile_commands(build: Path, wanted: list[Path]) -> dict[Path, str]:
    commands = {
        Path(each["file"]): each["command"] for each in json.loads((build / "compile_commands.json").read_text())
    }
    return {
        file: command
        for file, command in commands.items()
        if any(source.is_relative_to(path) for source in sources_in(file, build) for path in wanted)
    }


def install_clang() -> None:
    if not FROM_CONDA:
        subprocess.run([ROOT / "tools/build/install-packages", "tidy"], check=True)
    elif not (CLANG / "bin/clang-tidy").exists():
        packages = [f"clang={VERSION}", f"clang-tools={VERSION}"]
        subprocess.run(
            ["micromamba", "create", "-q", "-y", "-p", str(CLANG), "-c", "conda-forge", *packages], check=True
        )


def precompile(headers: str, command: str, output: Path) -> Path:
    """With the flags of one file's command. The others' differ only in macros that these headers do not read."""
    flags = [word for word in command.split() if word.startswith(("-std=", "-D_GLIBCXX", "-DNDEBUG", "-DBOOST"))]
    header = output.with_suffix(".h")
    header.write_text("".join(f"#include <{name}>\n" for name in headers.split()))
    compiler = [
        str(CLANG / "bin/clang"),
        "--no-default-config",
        "--driver-mode=g++",
        "--sysroot=/",
        "--gcc-toolchain=/usr",
    ]
    subprocess.run(
        [*compiler, *flags, *FLAGS, "-fpch-instantiate-templates", "-xc++-header", str(header), "-o", str(output)],
        check=True,
    )
    return output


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
    settings = {source: f"{VERSION} {FLAGS} {command}" for source, command in commands.items()}
    stamps = {source: stamp(source, settings[source], build) for source in commands}
    stale = [source for source in commands if not stamps[source].exists()]
    PASSED.mkdir(parents=True, exist_ok=True)
    install_clang()
    if stale:
        for_source = precompile(HEADERS, commands[stale[0]], build / "tidy-source.pch")
        for_tests = precompile(f"{HEADERS} gmock/gmock.h", commands[stale[0]], build / "tidy-tests.pch")

    def passes(source: Path) -> bool:
        headers = for_tests if any(it.name.endswith("_test.cc") for it in sources_in(source, build)) else for_source
        flags = [f"--extra-arg={flag}" for flag in (*FLAGS, "-include-pch", headers)]
        command = [
            str(CLANG / "bin/clang-tidy"),
            "--quiet",
            f"--config-file={CONFIG}",
            *flags,
            "-p",
            str(build),
            str(source),
        ]
        result = subprocess.run(command, capture_output=True, text=True)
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

"""What really runs in a Pod. The lab's nodes share this machine's kernel, so /proc shows it."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Process(NamedTuple):
    # In clock ticks since boot, and first so that processes sort by age.
    started: int
    pid: int
    name: str
    arguments: tuple[str, ...]

    @property
    def flags(self):
        return dict(each[2:].split("=", 1) for each in self.arguments if each.startswith("--") and "=" in each)

    def resident_bytes(self):
        return 1024 * int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())[1])


def container_id(pod, name=None):
    """By default of the Pod's first container."""
    name = name or pod["spec"]["containers"][0]["name"]
    statuses = {each["name"]: each for each in pod["status"]["containerStatuses"]}
    return statuses[name]["containerID"].removeprefix("containerd://")


def processes_of(pod, name=None):
    """Returns the processes of that container, or of the Pod's first, oldest first."""
    container, found = container_id(pod, name), []
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(FileNotFoundError, ProcessLookupError):
            if container in (entry / "cgroup").read_text():
                name, rest = (entry / "stat").read_text().split("(", 1)[1].rsplit(")", 1)
                arguments = tuple((entry / "cmdline").read_text().split("\0")[:-1])
                found.append(Process(int(rest.split()[19]), int(entry.name), name, arguments))
    return sorted(found)


def etcd_of(pod):
    found = [process for process in processes_of(pod) if process.name == "etcd"]
    assert len(found) == 1, f"{pod['metadata']['name']} runs {len(found)} etcd processes"
    return found[0]

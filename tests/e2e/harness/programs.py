"""Runs the programs that users have."""

import os
import shlex
import subprocess
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]


class CommandFailed(Exception):
    def __init__(self, command, output):
        super().__init__(f"{shlex.join(command)}: {output}")
        self.output = output


def run(*arguments, stdin="", timeout=120):
    """Returns standard output, or raises CommandFailed."""
    command = [str(argument) for argument in arguments]
    try:
        result = subprocess.run(command, input=stdin, capture_output=True, text=True, errors="replace", timeout=timeout)
    except subprocess.TimeoutExpired:
        raise CommandFailed(command, f"no end within {timeout} s") from None
    if result.returncode != 0:
        raise CommandFailed(command, (result.stderr + result.stdout).strip())
    return result.stdout


def refusal(action, *arguments, **options):
    """Returns the message with which action(...) fails, as it must."""
    try:
        action(*arguments, **options)
    except CommandFailed as error:
        return error.output
    raise AssertionError(f"accepted, but should have been refused: {arguments} {options}")


def in_lab():
    """The tests destroy things, so they must never meet a user's own cluster."""
    lab_network = Path("/run/netns/kubelab")
    on_lab_network = lab_network.exists() and lab_network.samefile("/proc/self/ns/net")
    return on_lab_network and os.environ.get("KUBECONFIG", "").endswith("kubelab/kubeconfig/admin")


def uses_ipv6():
    return Path("/var/lib/kubelab/ipv6").exists()


kubectl = partial(run, "kubectl")
helm = partial(run, "helm", timeout=300)
quorate = partial(run, ROOT / "build/quorate")
kubelab = partial(run, ROOT / "tests/lab/kubelab", timeout=300)
clients = partial(run, ROOT / "build/clients", timeout=240)
NEIGHBOURS = Path(kubelab("path", "neighbours").strip())

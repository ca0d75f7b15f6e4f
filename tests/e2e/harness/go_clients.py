"""etcd's own Go client, whose history Porcupine checks."""

import subprocess
from contextlib import contextmanager

from .etcd import CLIENT_PORT, in_url
from .programs import ROOT


@contextmanager
def go_clients(etcd, history_file):
    """Reads and writes throughout the block. `clients check FILE` then judges the history."""
    endpoints = [f"https://{in_url(host)}:{CLIENT_PORT}" for host in etcd.hosts]
    command = [ROOT / "build/clients", "load", etcd.tls, history_file, *endpoints]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        yield
    assert process.returncode == 0, "the Go clients have failed"

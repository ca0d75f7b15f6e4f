"""A bare lab's control plane, on the cluster under test."""

import http.client
import json
import os
import secrets
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import yaml

from .checks import wait_whole
from .on_nodes import ClusterOnNodes, OperatorsNamespace, disk_of, in_node
from .programs import ROOT, kubectl, kubelab, run
from .waiting import eventually
from .writer import RETRY_AFTER

TEMPORARY_MACHINE = "node4"


def address_of(node):
    return f"10.99.0.{10 + int(node.removeprefix('node'))}"


def etcd_flags(endpoints, ca, certificate, key):
    files = {"cafile": ca, "certfile": certificate, "keyfile": key}
    return [f"--etcd-servers={','.join(endpoints)}", *(f"--etcd-{name}={path}" for name, path in files.items())]


def flags_from(node, endpoints):
    """For an API server that reads the files that Quorate keeps on that node."""
    folder = disk_of(node) / "etc/kubernetes/pki/quorate/demo"
    return etcd_flags(endpoints, folder / "ca.crt", folder / "client.pem", folder / "client.pem")


def start_control_plane(flags):
    kubelab("control-plane", *flags)
    run(ROOT / "tools/lab/deploy-to-lab", timeout=400)


def render(machine=TEMPORARY_MACHINE, **spec):
    """Starts the control plane on a first member, and hands that to the operator."""
    cluster = ClusterOnNodes(OperatorsNamespace(), "demo")
    images = ["--agent-image", "localhost/quorate:dev", "--etcd-image-repository", "kubelab.local/etcd"]
    address = address_of(machine)
    command = [ROOT / "build/quorate", "render", "-f", "-", "--address", address, *images]
    advice = in_node(machine, *command, stdin=yaml.safe_dump(cluster.manifest(**spec)))
    assert f"--etcd-servers=https://{address}:2379" in advice
    start_control_plane(flags_from(machine, [f"https://{address}:2379"]))
    kubectl("create", "-f", disk_of(machine) / advice.split()[-1].lstrip("/"))
    return cluster


def finish_bootstrap(cluster):
    cluster.wait_condition("Progressing", reason="AwaitingBootstrap", timeout=300)
    assert cluster.status()["voters"] == 4
    on_nodes = [url for url in cluster.endpoints() if address_of(TEMPORARY_MACHINE) not in url]
    kubelab("api", "restart", *flags_from("node1", on_nodes))
    cluster.run_task(finishBootstrap={})
    kubelab("stop", TEMPORARY_MACHINE.removeprefix("node"))
    ids = wait_whole(cluster)
    assert cluster.endpoints() == on_nodes
    return ids


def await_api():
    eventually(lambda: kubectl("create", "configmap", f"probe-{secrets.token_hex(4)}", timeout=15), "a write", 240)


class ConfigMapWriter:
    """Creates ConfigMaps for the length of a `with` block, giving each try 250 ms. Then none may be missing."""

    def __init__(self, interval=0.2):
        self.acknowledged = []
        self.longest_gap = 0.0
        self._batch = secrets.token_hex(4)
        self._interval = interval
        config = Path(os.environ["KUBECONFIG"])
        self._token = yaml.safe_load(config.read_text())["users"][0]["user"]["token"]
        self._trust = ssl.create_default_context(cafile=config.parents[1] / "api.crt")
        self._connection = None
        self._stopping = Event()
        self._thread = ThreadPoolExecutor(1)

    def __enter__(self):
        self._running = self._thread.submit(self._write)
        return self

    def __exit__(self, failure, *_):
        try:
            if not failure:
                wanted = len(self.acknowledged) + 2
                eventually(lambda: len(self.acknowledged) >= wanted, "an acknowledged ConfigMap", interval=0.1)
        finally:
            self._stopping.set()
            self._thread.shutdown()
        self._running.result()
        assert failure or self.lost() == []

    def lost(self):
        stored = set(kubectl("get", "configmaps", "-l", f"batch={self._batch}", "-o", "name").split())
        return [name for name in self.acknowledged if f"configmap/{name}" not in stored]

    def _create(self, name):
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        body = json.dumps({"metadata": {"name": name, "labels": {"batch": self._batch}}})
        if self._connection is None:
            self._connection = http.client.HTTPSConnection("10.99.0.1", 6443, timeout=RETRY_AFTER, context=self._trust)
        try:
            self._connection.request("POST", "/api/v1/namespaces/default/configmaps", body.encode(), headers)
            response = self._connection.getresponse()
            response.read()
        except (OSError, http.client.HTTPException):
            self._connection.close()
            return False
        # A conflict means that a try which timed out was stored all the same.
        return response.status in (201, 409)

    def _write(self):
        last = None
        while not self._stopping.is_set():
            name, began = f"{self._batch}-{len(self.acknowledged):06}", time.monotonic()
            written = self._create(name)
            now = time.monotonic()
            if last is not None:
                self.longest_gap = max(self.longest_gap, now - last)
            if written:
                self.acknowledged.append(name)
                last = now
            self._stopping.wait(began + (self._interval if written else RETRY_AFTER) - now)

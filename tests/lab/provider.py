"""provider.py NAMESPACE: the lab's infrastructure provider for Cluster API.

It runs inside the lab until its standard input is closed. Then it destroys what it has made.
"""

import base64
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from load_balancer import LoadBalancer
from objects import CLUSTER_NAME, CONTROL_PLANE, Objects, is_deleted, labels_of, until_input_closes

KUBELAB = Path(__file__).with_name("kubelab")
# A DevMachine with this image gets an address, and runs nothing.
BLANK_IMAGE = "blank"
ZONES = [{"name": zone, "controlPlane": True} for zone in "abc"]


def kubelab(*words):
    return subprocess.run([KUBELAB, *words], check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


class Provider:
    """Makes a host of the lab for each DevMachine."""

    def __init__(self, objects):
        self._objects = objects
        self._work = ThreadPoolExecutor(8)
        self._hosts = {}
        self._endings = {}

    def serve(self, infrastructure, machine):
        name = infrastructure["metadata"]["name"]
        if is_deleted(infrastructure):
            if name not in self._endings:
                self._endings[name] = self._work.submit(self._destroy, self._hosts.pop(name, None))
            if self._endings[name].done():
                self._endings.pop(name).result()
                self._objects.let_go(infrastructure)
        elif machine and "dataSecretName" in machine["spec"]["bootstrap"] and self._objects.hold(infrastructure):
            self._provision(infrastructure, machine)

    def close(self):
        list(self._work.map(self._destroy, self._hosts.values()))
        self._work.shutdown()

    def _provision(self, infrastructure, machine):
        name = infrastructure["metadata"]["name"]
        if name not in self._hosts:
            secret = self._objects.secret(machine["spec"]["bootstrap"]["dataSecretName"])
            if secret is None:
                return
            is_blank = infrastructure["spec"]["backend"]["docker"].get("customImage") == BLANK_IMAGE
            data = b"#cloud-config\n{}\n" if is_blank else base64.b64decode(secret["data"]["value"])
            # The lab has one kubelet, which can call itself a pre-release.
            version = [f"--version={machine['spec']['version']}"] if CONTROL_PLANE in labels_of(machine) else []
            self._hosts[name] = self._work.submit(self._boot, name, data, *version)
        if not self._hosts[name].done():
            return
        number = int(self._hosts[name].result())
        addresses = [{"type": "Hostname", "address": name}, {"type": "InternalIP", "address": f"10.99.0.{number + 10}"}]
        self._objects.patch(infrastructure, {"spec": {"providerID": f"kubelab://{number}"}})
        self._objects.report(infrastructure, {"initialization": {"provisioned": True}, "addresses": addresses})

    @staticmethod
    def _boot(name, data, *flags):
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes(data)
            return kubelab("boot", name, file.name, *flags)

    @staticmethod
    def _destroy(host):
        if host:
            kubelab("destroy", host.result())


def serve_once(objects, provider, balancer):
    """A namespace has one Cluster."""
    for cluster in objects.list("DevCluster").values():
        objects.patch(cluster, {"spec": {"controlPlaneEndpoint": balancer.endpoint}})
        objects.report(cluster, {"initialization": {"provisioned": True}, "failureDomains": ZONES})
    machines, hosts = objects.list("Machine"), objects.list("DevMachine")
    for name, infrastructure in hosts.items():
        if CLUSTER_NAME in labels_of(infrastructure):
            provider.serve(infrastructure, machines.get(name))
    servers = [each for each in hosts.values() if CONTROL_PLANE in labels_of(each) and not is_deleted(each)]
    servers.sort(key=lambda each: each["metadata"]["creationTimestamp"])
    balancer.backends = [each["status"]["addresses"][-1]["address"] for each in servers if "status" in each]


def main(namespace):
    objects = Objects(namespace)
    with closing(Provider(objects)) as provider:
        balancer = LoadBalancer()
        until_input_closes(lambda: serve_once(objects, provider, balancer))


if __name__ == "__main__":
    main(sys.argv[1])

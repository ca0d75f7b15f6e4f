"""Cluster API in one namespace: its real CRDs, the lab's stand-in for its controllers, and a Cluster called `prod`."""

import json
import ssl
import subprocess
import sys
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import yaml

from .programs import NEIGHBOURS, ROOT, CommandFailed, kubectl
from .waiting import wait_established

PAUSED = "cluster.x-k8s.io/paused"
INFRASTRUCTURE = "infrastructure.cluster.x-k8s.io"
CONTROL_PLANE = {"apiGroup": "controlplane.cluster.x-k8s.io", "kind": "KubeadmControlPlane", "name": "prod"}
PLACEHOLDER = {
    "endpoints": ["https://placeholder:2379"],
    "caFile": "/etc/kubernetes/pki/etcd/ca.crt",
    "certFile": "/etc/kubernetes/pki/apiserver-etcd-client.crt",
    "keyFile": "/etc/kubernetes/pki/apiserver-etcd-client.key",
}
ZONES = ["a", "b", "c"]


def template_ref(name):
    return {"apiGroup": INFRASTRUCTURE, "kind": "DevMachineTemplate", "name": name}


def documents(*files):
    return [each for file in files for each in yaml.load_all(file.read_text(), yaml.CSafeLoader)]


def definitions(*more):
    files = [*(NEIGHBOURS / "cluster-api").iterdir(), ROOT / "tests/lab/config/provider.yaml", *more]
    return {each["metadata"]["name"]: each for each in documents(*files)}


def install_definitions(*more):
    """With the contract's label, and only v1beta2, so that nothing needs converting."""
    installed, wanted = kubectl("get", "crds", "-o", "name"), definitions(*more)
    for name, definition in wanted.items():
        if f"/{name}\n" in installed:
            continue
        definition["metadata"]["labels"] = {"cluster.x-k8s.io/v1beta2": "v1beta2", "clusterctl.cluster.x-k8s.io": ""}
        definition["spec"]["versions"] = [each for each in definition["spec"]["versions"] if each["name"] == "v1beta2"]
        kubectl("apply", "--server-side", "-f", "-", stdin=json.dumps(definition))
    wait_established("crd", *wanted)


class ClusterApi:
    def __init__(self, namespace):
        self.namespace = namespace
        self._controllers = None

    def start(self):
        install_definitions()
        command = [sys.executable, ROOT / "tests/lab/cluster_api.py", self.namespace.name]
        self._controllers = subprocess.Popen(command, stdin=subprocess.PIPE)
        return self

    def stop(self):
        """Leaves nothing that would keep the namespace from being deleted."""
        if self._controllers is None:
            return
        self._controllers.stdin.close()
        outcome = self._controllers.wait(120)
        self.namespace.kubectl("delete", "etcdclusters", "--all")
        for each in self.namespace.list("clusters,machines,devmachines,kubeadmcontrolplanes"):
            if each["metadata"].get("finalizers"):
                self.namespace.patch(each["kind"], each["metadata"]["name"], {"metadata": {"finalizers": None}})
        assert outcome == 0, "the stand-in for Cluster API has failed"

    def create(self, kind, group, name, spec, **metadata):
        manifest = {"apiVersion": f"{group}/v1beta2", "kind": kind, "metadata": {"name": name} | metadata, "spec": spec}
        self.namespace.apply(manifest)

    def add_template(self, name, image="debian"):
        pattern = {"metadata": {"labels": {"team": "storage"}}, "spec": {"backend": {"docker": {"customImage": image}}}}
        self.create("DevMachineTemplate", INFRASTRUCTURE, name, {"template": pattern})
        return template_ref(name)

    def add_cluster(self, **spec):
        self.create("Cluster", "cluster.x-k8s.io", "prod", {"paused": False} | spec)

    def provision(self):
        domains = [{"name": zone, "controlPlane": True} for zone in ZONES] + [{"name": "edge", "controlPlane": False}]
        status = {"initialization": {"infrastructureProvisioned": True}, "failureDomains": domains}
        self.namespace.patch("cluster", "prod", {"status": status}, "--subresource=status")

    def add_control_plane(self, etcd=None):
        config = {"clusterConfiguration": {"etcd": etcd or {"external": PLACEHOLDER}}}
        spec = {"replicas": 1, "version": "v1.34.3", "kubeadmConfigSpec": config}
        spec["machineTemplate"] = {"spec": {"infrastructureRef": template_ref("first")}}
        self.create("KubeadmControlPlane", CONTROL_PLANE["apiGroup"], "prod", spec, annotations={PAUSED: "quorate"})
        self.namespace.patch("cluster", "prod", {"spec": {"controlPlaneRef": CONTROL_PLANE}})

    def add_stranger(self, name):
        """A worker whose deletion lasts until its finalizer is taken off."""
        infrastructure = {"apiGroup": "example.test", "kind": "Other", "name": name}
        spec = {"clusterName": "prod", "bootstrap": {"dataSecretName": name}, "infrastructureRef": infrastructure}
        labels = {"cluster.x-k8s.io/cluster-name": "prod"}
        self.create("Machine", "cluster.x-k8s.io", name, spec, labels=labels, finalizers=["example.test/hold"])

    def control_plane(self):
        return self.namespace.get("kubeadmcontrolplane", "prod")

    def endpoints(self):
        return self.control_plane()["spec"]["kubeadmConfigSpec"]["clusterConfiguration"]["etcd"]["external"][
            "endpoints"
        ]

    def api_servers(self):
        """Returns those that serve, by name."""
        machines = [each["metadata"] for each in self.namespace.list("machines", "cluster.x-k8s.io/control-plane")]
        return {each["name"]: WorkloadApi(each["annotations"]) for each in machines if "annotations" in each}

    def serving(self):
        return serving(self.api_servers)


@contextmanager
def serving(api_servers, patience=10):
    """Has each of api_servers() write throughout the block. One that fails for `patience` seconds fails it."""
    stopping, written = Event(), set()

    def write():
        served = {}
        while not stopping.wait(1):
            for name, server in api_servers().items():
                try:
                    written.add(server.create_config_map())
                    served[name] = time.monotonic()
                except (OSError, CommandFailed) as error:
                    since = served.setdefault(name, time.monotonic())
                    assert time.monotonic() - since < patience, f"{name} does not serve: {error}"

    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        try:
            yield
        finally:
            stopping.set()
        writing.result()
    assert written
    assert all(written <= server.config_maps() for server in api_servers().values())


class WorkloadApi:
    def __init__(self, marks):
        self._marks = {key.removeprefix("kubelab.local/"): value for key, value in marks.items()}

    def create_config_map(self):
        return self._call({"metadata": {"generateName": "written-"}})["metadata"]["name"]

    def config_maps(self):
        return {each["metadata"]["name"] for each in self._call(None)["items"]}

    def _call(self, body):
        headers = {"Authorization": f"Bearer {self._marks['token']}", "Content-Type": "application/json"}
        url = f"{self._marks['url']}/api/v1/namespaces/kube-system/configmaps"
        request = urllib.request.Request(url, body and json.dumps(body).encode(), headers)
        trust = ssl.create_default_context(cafile=f"{self._marks['directory']}/apiserver.crt")
        with urllib.request.urlopen(request, timeout=5, context=trust) as response:
            return json.load(response)

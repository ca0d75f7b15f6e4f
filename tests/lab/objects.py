"""Cluster API's objects in one namespace, for the lab's own controllers."""

import http.client
import os
import select
import sys
from pathlib import Path

import yaml

from api import Api

GROUPS = {
    "Cluster": "cluster.x-k8s.io",
    "Machine": "cluster.x-k8s.io",
    "DevCluster": "infrastructure.cluster.x-k8s.io",
    "DevMachine": "infrastructure.cluster.x-k8s.io",
    "KubeadmControlPlane": "controlplane.cluster.x-k8s.io",
}
CLUSTER_NAME = "cluster.x-k8s.io/cluster-name"
CONTROL_PLANE = "cluster.x-k8s.io/control-plane"
PAUSED = "cluster.x-k8s.io/paused"
FINALIZER = "kubelab.local/cluster-api"


def labels_of(resource):
    return resource["metadata"].get("labels", {})


def annotations_of(resource):
    return resource["metadata"].get("annotations", {})


def is_deleted(resource):
    return "deletionTimestamp" in resource["metadata"]


def owner(resource):
    identity = {key: resource["metadata"][key] for key in ("name", "uid")}
    return identity | {"apiVersion": resource["apiVersion"], "kind": resource["kind"], "controller": True}


def condition(kind, holds, reason, resource):
    since = resource["metadata"]["creationTimestamp"]
    return {"type": kind, "status": str(holds), "reason": reason, "message": "", "lastTransitionTime": since}


def until_input_closes(work):
    while not select.select([sys.stdin], [], [], 0.5)[0]:
        try:
            work()
        except (OSError, http.client.HTTPException) as error:
            print(repr(error), file=sys.stderr)


def _contains(actual, wanted):
    if isinstance(wanted, dict):
        return all(_contains((actual or {}).get(key), value) for key, value in wanted.items())
    return actual == wanted


class Objects:
    def __init__(self, namespace):
        config = Path(os.environ["KUBECONFIG"])
        settings = yaml.safe_load(config.read_text())
        server = settings["clusters"][0]["cluster"]["server"].removeprefix("https://")
        self._api = Api(server, config.parents[1], settings["users"][0]["user"]["token"])
        self._namespace = namespace

    def list(self, kind):
        found = self._api.call("GET", self._path(kind)) or {"items": []}
        return {each["metadata"]["name"]: each for each in found["items"]}

    def secret(self, name):
        return self._api.call("GET", f"/api/v1/namespaces/{self._namespace}/secrets/{name}")

    def create(self, kind, resource):
        return self._api.call(
            "POST", self._path(kind), resource | {"apiVersion": f"{GROUPS[kind]}/v1beta2", "kind": kind}
        )

    def patch(self, resource, changes, part=""):
        if not _contains(resource, changes):
            self._api.call("PATCH", self._path(resource["kind"], resource["metadata"]["name"]) + part, changes)

    def report(self, resource, status):
        self.patch(resource, {"status": status}, "/status")

    def delete(self, resource):
        if not is_deleted(resource):
            self._api.call("DELETE", self._path(resource["kind"], resource["metadata"]["name"]))

    def hold(self, resource):
        """Gives it the finalizer, and returns whether it had that already."""
        finalizers = resource["metadata"].get("finalizers", [])
        if FINALIZER not in finalizers:
            self._set_finalizers(resource, [*finalizers, FINALIZER])
        return FINALIZER in finalizers

    def let_go(self, resource):
        self._set_finalizers(
            resource, [each for each in resource["metadata"].get("finalizers", []) if each != FINALIZER]
        )

    def _set_finalizers(self, resource, finalizers):
        version = resource["metadata"]["resourceVersion"]
        self.patch(resource, {"metadata": {"finalizers": finalizers, "resourceVersion": version}})

    def _path(self, kind, name=""):
        return f"/apis/{GROUPS[kind]}/v1beta2/namespaces/{self._namespace}/{kind.lower()}s/{name}".rstrip("/")

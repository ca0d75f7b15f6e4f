"""cluster_api.py NAMESPACE: stands in for Cluster API's controllers, for tests that cannot wait for the real ones.

It needs the real CRDs, and runs inside the lab until its standard input is closed. Then it destroys what it has made.
"""

import sys
from contextlib import closing

from control_plane import ControlPlanes
from objects import (
    CLUSTER_NAME,
    CONTROL_PLANE,
    PAUSED,
    Objects,
    annotations_of,
    condition,
    is_deleted,
    labels_of,
    owner,
    until_input_closes,
)
from provider import Provider

PRE_TERMINATE = "pre-terminate.delete.hook.machine.cluster.x-k8s.io"


def serve_machine(objects, machine, infrastructure):
    if is_deleted(machine):
        if any(key.startswith(PRE_TERMINATE) for key in annotations_of(machine)):
            return
        objects.delete(infrastructure) if infrastructure else objects.let_go(machine)
        return
    if not objects.hold(machine):
        return
    if infrastructure is None:
        objects.report(machine, {"conditions": [condition("InfrastructureReady", False, "DoesNotExist", machine)]})
        return
    owners = infrastructure["metadata"].get("ownerReferences", [])
    if owner(machine) not in owners:
        objects.patch(infrastructure, {"metadata": {"ownerReferences": [*owners, owner(machine)]}})
    status = infrastructure.get("status", {})
    if status.get("initialization", {}).get("provisioned"):
        objects.patch(machine, {"spec": {"providerID": infrastructure["spec"]["providerID"]}})
        provisioned = {"initialization": {"infrastructureProvisioned": True}, "addresses": status["addresses"]}
        objects.report(machine, provisioned | {"phase": "Provisioned"})


def serve_cluster(objects, cluster, machines, planes):
    """Whatever is not the control plane's counts as a worker, and goes first."""
    if not is_deleted(cluster):
        objects.hold(cluster)
        return
    workers = [each for each in machines if CONTROL_PLANE not in labels_of(each)]
    for each in workers or planes:
        objects.delete(each)
    if not workers and not planes:
        objects.let_go(cluster)


def serve_once(objects, provider, control_planes):
    everything = {kind: objects.list(kind) for kind in ("Cluster", "Machine", "DevMachine", "KubeadmControlPlane")}
    for name, cluster in everything["Cluster"].items():
        if cluster["spec"].get("paused"):
            continue
        machines = {key: each for key, each in everything["Machine"].items() if each["spec"]["clusterName"] == name}
        plane = everything["KubeadmControlPlane"].get(cluster["spec"].get("controlPlaneRef", {}).get("name"))
        serve_cluster(objects, cluster, machines.values(), [plane] if plane else [])
        if plane and PAUSED not in annotations_of(plane):
            control_planes.serve(plane, name, machines.values())
        for key, machine in machines.items():
            if machine["spec"]["infrastructureRef"]["kind"] == "DevMachine":
                serve_machine(objects, machine, everything["DevMachine"].get(key))
        for key, infrastructure in everything["DevMachine"].items():
            if labels_of(infrastructure).get(CLUSTER_NAME) == name:
                provider.serve(infrastructure, machines.get(key))


def main(namespace):
    objects = Objects(namespace)
    with closing(Provider(objects)) as provider, closing(ControlPlanes(objects)) as control_planes:
        until_input_closes(lambda: serve_once(objects, provider, control_planes))


if __name__ == "__main__":
    main(sys.argv[1])

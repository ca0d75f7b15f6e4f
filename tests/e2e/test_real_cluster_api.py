"""etcd under Cluster API's own controllers and webhooks, with a control plane that real kubeadm makes."""

import json
from datetime import UTC, datetime

import pytest
import yaml
from harness import ROOT, eventually, refusal
from harness.checks import keeping_quorum, wait_gone, wait_whole
from harness.cluster_api import CONTROL_PLANE, INFRASTRUCTURE, PAUSED, PLACEHOLDER, ClusterApi, serving, template_ref
from harness.on_machines import ClusterOnMachines
from harness.real_cluster_api import Workload, clusterctl, kubeadm_config, load_control_plane_image, real_cluster_api
from harness.waiting import recording

pytestmark = [pytest.mark.exclusive, pytest.mark.soak]

# The lab has one release of Kubernetes, which runs under both names.
OLD, NEW = "v1.34.3-rc.1", "v1.34.3"
UP_TO_DATE = "ControlPlaneUpToDate"
NO_ADDONS = {f"controlplane.cluster.x-k8s.io/skip-{addon}": "" for addon in ("coredns", "kube-proxy")}
CONFIG = kubeadm_config(PLACEHOLDER, [OLD, NEW])


@pytest.fixture(scope="module", autouse=True)
def control_plane_image(tmp_path_factory):
    load_control_plane_image(tmp_path_factory.mktemp("image"))


@pytest.fixture
def objects(namespace, tmp_path):
    with real_cluster_api(namespace, tmp_path):
        objects = ClusterApi(namespace)
        objects.add_template("first")
        yield objects
        # While the controllers are there to take their finalizers off.
        delete_cluster(namespace)


def servers_in(machines):
    return {each["metadata"]["name"] for each in machines if each["metadata"]["name"].startswith("prod-")}


def wait_rolled(cluster, workload):
    ids = wait_whole(cluster, timeout=900)
    cluster.wait_condition(UP_TO_DATE, timeout=600)
    (server,) = servers_in(cluster.namespace.list("machines"))
    assert eventually(lambda: workload.etcd_servers(server), "its Pod") == cluster.status()["endpoints"]
    return ids


def create_cluster(objects, namespace):
    objects.create("DevCluster", INFRASTRUCTURE, "prod", {})
    spec = {"replicas": 1, "version": OLD, "kubeadmConfigSpec": CONFIG}
    spec["machineTemplate"] = {"spec": {"infrastructureRef": template_ref("first")}}
    marks = NO_ADDONS | {PAUSED: "quorate"}
    objects.create("KubeadmControlPlane", CONTROL_PLANE["apiGroup"], "prod", spec, annotations=marks)
    infrastructure = {"apiGroup": INFRASTRUCTURE, "kind": "DevCluster", "name": "prod"}
    objects.add_cluster(controlPlaneRef=CONTROL_PLANE, infrastructureRef=infrastructure)
    namespace.kubectl("apply", "-f", ROOT / "examples/machines.yaml")


def delete_cluster(namespace):
    namespace.kubectl("delete", "cluster", "prod", "--wait=false", "--ignore-not-found")
    namespace.wait_absent("clusters,machines,devmachines,devclusters,kubeadmcontrolplanes,etcdmembers", timeout=300)


def test_a_cluster_is_created_upgraded_with_etcd_first_loses_a_machine_and_is_deleted(objects, namespace, tmp_path):
    create_cluster(objects, namespace)
    cluster, workload = ClusterOnMachines(namespace, "demo"), Workload(namespace, tmp_path)
    old = wait_rolled(cluster, workload)
    first = servers_in(namespace.list("machines"))

    said = refusal(clusterctl, "move", "-n", namespace.name, "--to-directory", tmp_path)
    assert f"{namespace.name}/demo-0 is still provisioning the node" in said

    with serving(lambda: {"prod": workload}, patience=30), keeping_quorum(cluster):
        with recording(["-n", namespace.name, "machines"]) as machines:
            cluster.change_machines(infrastructureRef=objects.add_template("second"))
            cluster.wait_condition(UP_TO_DATE, "False", reason="EtcdGoesFirst")
            namespace.patch("kubeadmcontrolplane", "prod", {"spec": {"version": NEW}})
            new = wait_rolled(cluster, workload)
        assert (set(old), set(new)) == ({"demo-0", "demo-1", "demo-2"}, {"demo-3", "demo-4", "demo-5"})
        (server,) = servers_in(machines) - first
        assert namespace.get("machine", server)["spec"]["version"] == NEW

        namespace.kubectl("delete", "machine", min(new), "--wait=false")
        wait_gone(cluster, min(new), timeout=600)
        assert len(set(wait_rolled(cluster, workload)) - set(new)) == 1

    delete_cluster(namespace)
    cluster.wait_condition("Degraded", reason="ClusterDeleted")


def test_old_members_stay_for_an_api_server_that_kubeadm_started_with_old_endpoints(objects, namespace, tmp_path):
    create_cluster(objects, namespace)
    cluster, workload = ClusterOnMachines(namespace, "demo"), Workload(namespace, tmp_path)
    old, first = wait_rolled(cluster, workload), servers_in(namespace.list("machines"))
    kubeadm_config = ("-n", "kube-system", "configmap", "kubeadm-config")
    stale = {"data": json.loads(workload.kubectl("get", *kubeadm_config, "-o", "json"))["data"]}

    with serving(lambda: {"prod": workload}, patience=30):
        cluster.change_machines(infrastructureRef=objects.add_template("second"))
        # As if the control plane's own update of it had been lost.
        (server,) = eventually(lambda: servers_in(namespace.list("machines")) - first, "the roll", 600, interval=0.1)
        namespace.kubectl("annotate", "kubeadmcontrolplane", "prod", f"{PAUSED}=test")
        eventually(lambda: workload.kubectl("patch", *kubeadm_config, "-p", json.dumps(stale)), "the patch")
        assert eventually(lambda: workload.etcd_servers(server), "its Pod", 300) != cluster.status()["endpoints"]
        namespace.kubectl("annotate", "kubeadmcontrolplane", "prod", f"{PAUSED}-")
        cluster.wait_condition("Degraded", reason="OldEndpoints", message=server, timeout=300)
        assert set(old) <= set(cluster.members())

        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        namespace.patch("kubeadmcontrolplane", "prod", {"spec": {"rollout": {"after": now}}})
        assert not set(old) & set(wait_rolled(cluster, workload))


def test_a_cluster_class_passes_the_endpoints_on(objects, namespace, tmp_path):
    objects.create("DevClusterTemplate", INFRASTRUCTURE, "prod", {"template": {"spec": {}}})
    pattern = {"metadata": {"annotations": NO_ADDONS}, "spec": {"kubeadmConfigSpec": CONFIG}}
    objects.create("KubeadmControlPlaneTemplate", CONTROL_PLANE["apiGroup"], "prod", {"template": pattern})
    cluster_class = yaml.safe_load((ROOT / "examples/cluster-class.yaml").read_text())
    objects.create("ClusterClass", "cluster.x-k8s.io", "bare", cluster_class["spec"] | {"patches": None})
    namespace.apply(cluster_class)
    topology = {"classRef": {"name": "bare"}, "version": OLD, "controlPlane": {"replicas": 1}}
    cluster = ClusterOnMachines(namespace, "demo").apply(replicas=1)
    eventually(lambda: objects.add_cluster(topology=topology) or True, "the class to be reconciled")
    eventually(lambda: "its ClusterClass needs" in str(cluster.status()), "status to name the missing patch", 300)

    with recording(["-n", namespace.name, "machines"]) as machines:
        namespace.patch("cluster", "prod", {"spec": {"topology": {"classRef": {"name": "external-etcd"}}}})
        workload = Workload(namespace, tmp_path)
        old = wait_rolled(cluster, workload)
        with serving(lambda: {"prod": workload}, patience=30), keeping_quorum(cluster):
            cluster.change_machines(infrastructureRef=objects.add_template("second"))
            cluster.wait_condition(UP_TO_DATE, "False", reason="EtcdGoesFirst")
            namespace.patch("cluster", "prod", {"spec": {"topology": {"version": NEW}}})
            assert set(wait_rolled(cluster, workload)).isdisjoint(old)
    assert len(servers_in(machines)) == 2, "none was made with the placeholder, and one roll brings both changes"

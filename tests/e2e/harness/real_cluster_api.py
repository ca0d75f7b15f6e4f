"""Cluster API's own controllers and webhooks, over the lab's provider. `make neighbours` builds them."""

import base64
import json
import shutil
import subprocess
import sys
import urllib.request
from contextlib import ExitStack, contextmanager

from .certificates import Authority
from .cluster_api import documents, install_definitions
from .programs import ROOT, kubectl, kubelab, run
from .store import free_port
from .waiting import eventually

BUILD = ROOT / "build/cluster-api"
MANAGERS = ("core", "bootstrap/kubeadm", "controlplane/kubeadm")


def load_control_plane_image(directory):
    """One image with all three programs, to which each host gives the names that kubeadm wants."""
    (directory / "usr/local/bin").mkdir(parents=True)
    for program in ("kube-apiserver", "kube-controller-manager", "kube-scheduler"):
        shutil.copy(shutil.which(program), directory / "usr/local/bin")
    # conda-forge's builds need it, though no library.
    (directory / "lib64").mkdir()
    shutil.copy("/lib64/ld-linux-x86-64.so.2", directory / "lib64")
    kubelab("image", "kubelab.local/control-plane:1", directory)


def webhooks_of(manager, namespace, port, authority):
    for configuration in documents(BUILD / "source" / manager / "config/webhook/manifests.yaml"):
        configuration["metadata"]["name"] = f"{namespace.name}-{port}"
        for webhook in configuration["webhooks"]:
            url = f"https://127.0.0.1:{port}{webhook['clientConfig']['service']['path']}"
            webhook["clientConfig"] = {
                "url": url,
                "caBundle": base64.b64encode(authority.certificate.encode()).decode(),
            }
            webhook["namespaceSelector"] = {"matchLabels": {"kubernetes.io/metadata.name": namespace.name}}
        yield json.dumps(configuration)


@contextmanager
def managing(manager, namespace, directory, authority):
    program, port, health = manager.replace("/", "-"), free_port("127.0.0.1"), f"127.0.0.1:{free_port('127.0.0.1')}"
    flags = [f"--webhook-port={port}", f"--webhook-cert-dir={directory}"]
    flags += [f"--health-addr={health}", "--diagnostics-address=0", "--feature-gates=ClusterTopology=true"]
    flags += ["--skip-crd-migration-phases=StorageVersionMigration", "--skip-crd-migration-phases=CleanupManagedFields"]
    with (directory / f"{program}.log").open("w") as log, ExitStack() as undo:
        process = undo.enter_context(subprocess.Popen([BUILD / program, *flags], stdout=log, stderr=log))
        undo.callback(process.kill)
        eventually(lambda: urllib.request.urlopen(f"http://{health}/readyz", timeout=5).read(), f"{program} to serve")
        for configuration in webhooks_of(manager, namespace, port, authority):
            kubectl("create", "-f", "-", stdin=configuration)
            undo.callback(kubectl, "delete", "-f", "-", stdin=configuration)
        yield


@contextmanager
def real_cluster_api(namespace, directory):
    install_definitions(
        *(file for each in MANAGERS for file in (BUILD / "source" / each / "config/crd/bases").iterdir())
    )
    authority = Authority(directory)
    for name, content in authority.issue("webhook", addresses=["127.0.0.1"]).items():
        (directory / name).write_text(content)
    with ExitStack() as undo:
        for manager in MANAGERS:
            undo.enter_context(managing(manager, namespace, directory, authority))
        # Leaving closes its input, and waits until it has destroyed its hosts.
        command = [sys.executable, ROOT / "tests/lab/provider.py", namespace.name]
        undo.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE))
        yield


def clusterctl(*arguments):
    return run("env", "CLUSTERCTL_DISABLE_VERSIONCHECK=true", BUILD / "cmd-clusterctl", *arguments)


def kubeadm_config(etcd, versions):
    """What makes kubeadm work on a host of the lab, which has neither a registry nor systemd."""
    tag = "ctr -n k8s.io images tag kubelab.local/{} kubelab.local/{}"
    names = [
        f"kube-{each}:{version}" for each in ("apiserver", "controller-manager", "scheduler") for version in versions
    ]
    unit = [
        "[Service]",
        "EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env",
        "EnvironmentFile=-/etc/default/kubelet",
        "ExecStart=/opt/bin/kubelet --config=/var/lib/kubelet/config.yaml --kubeconfig=/etc/kubernetes/kubelet.conf "
        "--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS",
    ]
    arguments = {"provider-id": "kubelab://{{ v1.instance_id[5:] }}", "eviction-hard": "nodefs.available<0%"}
    node = {
        "nodeRegistration": {
            "ignorePreflightErrors": ["SystemVerification", "ImagePull"],
            "kubeletExtraArgs": [{"name": name, "value": value} for name, value in arguments.items()],
        }
    }
    return {
        "clusterConfiguration": {
            "imageRepository": "kubelab.local",
            "etcd": {"external": etcd},
            "controllerManager": {"extraArgs": [{"name": "flex-volume-plugin-dir", "value": "/opt/flex"}]},
        },
        "initConfiguration": node | {"skipPhases": ["addon"]},
        "joinConfiguration": node,
        "files": [{"path": "/etc/systemd/system/kubelet.service", "content": "\n".join(unit) + "\n"}],
        "preKubeadmCommands": [tag.format("pause:1", "pause:3.10.1")]
        + [tag.format("control-plane:1", name) for name in names],
    }


class Workload:
    """The Kubernetes that the Cluster `prod` is."""

    def __init__(self, namespace, directory):
        self._config = directory / "kubeconfig"
        self._config.write_text(eventually(lambda: namespace.secret("prod-kubeconfig"), "a kubeconfig", 300)["value"])

    def kubectl(self, *arguments, **options):
        return kubectl("--kubeconfig", self._config, "--request-timeout=5s", *arguments, **options)

    def etcd_servers(self, machine):
        pod = json.loads(self.kubectl("-n", "kube-system", "get", "pod", f"kube-apiserver-{machine}", "-o", "json"))
        flags = dict(word.split("=", 1) for word in pod["spec"]["containers"][0]["command"][1:])
        return flags["--etcd-servers"].split(",")

    def create_config_map(self):
        manifest = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"generateName": "written-"}}
        return self.kubectl("create", "--validate=false", "-o", "name", "-f", "-", stdin=json.dumps(manifest)).strip()

    def config_maps(self):
        return set(self.kubectl("get", "configmaps", "-o", "name").split())

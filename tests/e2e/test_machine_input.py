"""What a cluster on machines refuses, waits for, and hands to a provider."""

import base64
import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from harness import Authority, consistently, eventually, kubectl, kubelab, refusal
from harness.cluster_api import ClusterApi, definitions, install_definitions, template_ref
from harness.on_machines import ClusterOnMachines
from harness.programs import run
from harness.specs import DISABLED, provided

TEXT = "{{ jinja }} ${x} %H 'a' \"b\" \\\n: - [ü]\x7f\n"
IDENTIFIER = re.compile("[A-Za-z0-9-]{1,76}")


@pytest.fixture
def cluster(namespace):
    return ClusterOnMachines(namespace, "demo")


@pytest.fixture
def idle(namespace):
    """Cluster API's objects with no controller, so that nothing boots."""
    install_definitions()
    objects = ClusterApi(namespace)
    objects.add_template("first")
    objects.add_cluster()
    objects.provision()
    return objects


def wait_refused(cluster, reason, message):
    cluster.wait_condition("Degraded", reason=reason, message=message)
    assert cluster.members() == {}


def bootstrap_data(cluster, **machines):
    cluster.apply(replicas=1, machines=machines)
    secret = eventually(lambda: cluster.machines() and cluster.namespace.secret("demo-0"), "the bootstrap data")
    assert secret["format"] == machines["format"]
    return secret


def check_manifest(text, secret):
    assert "PRIVATE KEY" not in text + secret["value"]
    assert yaml.safe_load(text)["metadata"]["annotations"]["quorate.dev/token"] == secret["token"]
    pod = re.sub("namespace: kube-system", "namespace: default", text)
    kubectl("create", "--dry-run=server", "--validate=strict", "-f", "-", stdin=pod)


def additions(tmp_path):
    mirror = {"registry": "docker.io", "url": "https://mirror.test:5000"}
    mirror["caCertificate"] = Authority(tmp_path, "mirror").certificate
    return {"proxy": {"url": "http://u:p%40@proxy.test:3128", "noProxy": [".test"]}, "registryMirrors": [mirror]}


def on_systemd(tmp_path):
    user = {"name": "ops", "groups": ["adm", "adm"], "sshAuthorizedKeys": ["ssh-ed25519 AAAA a\n"], "sudo": True}
    file = {"path": "/etc/motd", "content": TEXT, "permissions": "640", "owner": "ops:adm"}
    return additions(tmp_path) | {"users": [user], "files": [file], "commandsBefore": [TEXT], "commandsAfter": ["'"]}


def check_files(files, secret):
    assert files["/etc/motd"] == TEXT
    assert not any("PRIVATE KEY" in content for content in files.values())
    check_manifest(files["/etc/quorate/manifests/etcd.yaml"], secret)
    run("sh", "-n", stdin=files["/etc/quorate/bootstrap.sh"])
    hosts = tomllib.loads(files["/etc/containerd/certs.d/docker.io/hosts.toml"])
    assert files[hosts["host"]["https://mirror.test:5000"]["ca"]].startswith("-----BEGIN CERTIFICATE")
    assert "p%%40@" in files["/etc/systemd/system/containerd.service.d/quorate-proxy.conf"]


def test_what_no_machine_can_do_is_refused(cluster):
    def refused(**spec):
        return refusal(cluster.apply, **spec)

    assert "replicas cannot be 0 on machines" in refused(replicas=0)
    assert "cannot be Disabled on machines" in refused(tls={"client": DISABLED})
    assert "not Provided" in refused(tls={"peer": provided("mine")})
    assert "must name a bucket" in refused(backup={"url": "pvc://claim/prefix"})
    assert "must name a template" in refused(machines={"infrastructureRef": template_ref("a") | {"kind": "DevMachine"}})
    assert "bottlerocket cannot carry" in refused(machines={"format": "bottlerocket", "commandsAfter": ["true"]})
    assert "absolute path" in refused(machines={"files": [{"path": "/etc/../a"}]})
    assert "keeps its own files" in refused(machines={"files": [{"path": "/etc/quorate/kubelet.yaml"}]})
    assert "Duplicate" in refused(machines={"files": [{"path": "/a", "content": text} for text in "ab"]})
    cluster.apply(paused=True)
    assert "cannot be changed" in refusal(cluster.change_machines, clusterName="other")
    assert "kind of host cannot be changed" in refusal(cluster.patch, hosts=None)


def test_each_thing_that_is_missing_or_wrong_is_named_and_no_machine_is_made(cluster, namespace):
    install_definitions()
    objects = ClusterApi(namespace)
    cluster.apply(replicas=1, machines={"infrastructureRef": template_ref("first") | {"kind": "OtherMachineTemplate"}})
    wait_refused(cluster, "ClusterMissing", "no Cluster prod")
    objects.add_cluster()
    wait_refused(cluster, "TemplateMissing", "no CRD othermachines.infrastructure.cluster.x-k8s.io")
    for provider, bootstrap_format in [("VSphere", "bottlerocket"), ("AWS", "ignition")]:
        template = template_ref("first") | {"kind": f"{provider}MachineTemplate"}
        cluster.change_machines(infrastructureRef=template, format=bootstrap_format)
        wait_refused(cluster, "FormatRefused", bootstrap_format.title())
    cluster.change_machines(infrastructureRef=template_ref("first"), format=None)
    wait_refused(cluster, "TemplateMissing", "no DevMachineTemplate first")
    objects.add_control_plane({"local": {"dataDir": "/var/lib/etcd"}})
    objects.add_template("first")
    wait_refused(cluster, "LocalEtcd", "local etcd")
    namespace.kubectl("delete", "kubeadmcontrolplane", "prod")
    wait_refused(cluster, "ControlPlaneMissing", "no KubeadmControlPlane prod")

    objects.add_control_plane()
    cluster.wait_condition("Progressing", reason="WaitingForInfrastructure")
    namespace.patch("cluster", "prod", {"spec": {"paused": True}})
    objects.provision()
    cluster.wait_condition("Progressing", "False", reason="Paused", message="the Cluster prod is paused")
    assert cluster.members() == cluster.machines() == {}
    ran = {"status": {"initialization": {"controlPlaneInitialized": True}}}
    namespace.patch("kubeadmcontrolplane", "prod", ran, "--subresource=status")
    namespace.patch("cluster", "prod", {"spec": {"paused": False}})
    wait_refused(cluster, "ControlPlaneRunning", "spec.bootstrap")

    eventually(cluster.patch(bootstrap={"empty": {}}).machines, "a Machine")
    second = ClusterOnMachines(namespace, "another").apply(replicas=1)
    wait_refused(second, "ClusterTaken", "the EtcdCluster demo already serves")
    consistently(lambda: len(namespace.list("machines")) == 1, "one Machine", duration=2)


@pytest.mark.exclusive
def test_the_operator_notices_when_cluster_api_arrives(cluster, namespace):
    kubectl("delete", "crds", "--ignore-not-found", *definitions())
    wait_refused(cluster.apply(replicas=1), "ClusterAPIMissing", "not installed")
    install_definitions()
    objects = ClusterApi(namespace)
    objects.add_template("first")
    objects.add_cluster()
    objects.provision()
    eventually(cluster.machines, "a Machine")


@pytest.mark.usefixtures("idle")
def test_cloud_config_fits_cloud_inits_schema(cluster, tmp_path):
    secret = bootstrap_data(cluster, format="cloud-config", **on_systemd(tmp_path))
    root = Path(kubelab("path", "provisioning").strip())
    (tmp_path / "data").write_text(secret["value"])
    command = [sys.executable, root / "usr/bin/cloud-init", "schema", "--config-file", tmp_path / "data"]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": str(root / "usr/lib/python3/dist-packages")})
    files = yaml.safe_load(secret["value"])["write_files"]
    check_files({file["path"]: base64.b64decode(file["content"]).decode() for file in files}, secret)


@pytest.mark.usefixtures("idle")
def test_ignition_passes_its_own_validator(cluster, tmp_path):
    secret = bootstrap_data(cluster, format="ignition", **on_systemd(tmp_path))
    validator = Path(kubelab("path", "provisioning").strip()) / "usr/bin/ignition-validate"
    assert run(validator, "-", stdin=secret["value"]) == "", "it has warnings"
    assert "error" in refusal(run, validator, "-", stdin=secret["value"].replace('"/etc/motd"', '"motd"'))
    files = {file["path"]: file for file in json.loads(secret["value"])["storage"]["files"]}
    assert [files["/etc/motd"][key] for key in ("mode", "user", "group")] == [0o640, {"name": "ops"}, {"name": "adm"}]
    encoded = {path: file["contents"]["source"].removeprefix("data:;base64,") for path, file in files.items()}
    check_files({path: base64.b64decode(content).decode() for path, content in encoded.items()}, secret)


@pytest.mark.usefixtures("idle")
def test_bottlerocket_has_only_the_documented_settings(cluster, tmp_path):
    given = additions(tmp_path)
    secret = bootstrap_data(cluster, format="bottlerocket", **given)
    settings = tomllib.loads(secret["value"])["settings"]
    ((name, pod),) = settings["kubernetes"].pop("static-pods").items()
    ((bundle_name, bundle),) = settings.pop("pki").items()
    assert IDENTIFIER.fullmatch(name) and IDENTIFIER.fullmatch(bundle_name)
    check_manifest(base64.b64decode(pod.pop("manifest"), validate=True).decode(), secret)
    assert base64.b64decode(bundle.pop("data"), validate=True).decode() == given["registryMirrors"][0]["caCertificate"]
    assert (pod, bundle) == ({"enabled": True}, {"trusted": True})
    assert settings == {
        "kubernetes": {"standalone-mode": True, "authentication-mode": "tls", "server-tls-bootstrap": False},
        "network": {"https-proxy": given["proxy"]["url"], "no-proxy": [".test"]},
        "container-registry": {"mirrors": [{"registry": "docker.io", "endpoint": ["https://mirror.test:5000"]}]},
    }

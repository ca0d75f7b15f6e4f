"""What `make package` writes, and what GitOps tools see."""

import hashlib
import json
import os
import tarfile
from pathlib import Path

import yaml
from harness import ROOT, helm, kubectl
from harness.checks import wait_whole
from harness.programs import run
from harness.specs import provided


def as_lua(value):
    if isinstance(value, dict):
        return "{" + ",".join(f"[{as_lua(key)}]={as_lua(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "{" + ",".join(map(as_lua, value)) + "}"
    return json.dumps(value)


def health_for_argo(cluster):
    (script,) = yaml.safe_load((ROOT / "deploy/argocd-health.yaml").read_text())["data"].values()
    return run("lua5.1", "-", stdin=f"obj = {as_lua(cluster)}\nprint((function()\n{script}\nend)().status)").strip()


def test_the_example_never_drifts_and_argo_cd_is_told_how_it_stands(cluster, namespace):
    example = ROOT / "examples/cluster.yaml"
    created = json.loads(namespace.kubectl("apply", "--server-side", "-f", example, "-o", "json"))
    assert health_for_argo(created) == "Progressing"
    wait_whole(cluster)
    assert health_for_argo(cluster.get()) == "Healthy"
    assert namespace.kubectl("diff", "--server-side", "-f", example) == ""
    assert cluster.get()["metadata"]["generation"] == 1

    cluster.pause()
    assert health_for_argo(cluster.get()) == "Suspended"
    cluster.patch(paused=False, tls={"peer": provided("absent")}).wait_condition("Degraded")
    assert health_for_argo(cluster.get()) == "Degraded"


def test_each_part_of_a_package_works_outside_the_checkout(tmp_path):
    image = "registry.test:5000/quorate:1.0"
    run(ROOT / "tools/release/package", tmp_path, image)
    assert run("env", "-C", tmp_path, "sha256sum", "--check", "SHA256SUMS").count("OK") == len(os.listdir(tmp_path)) - 1
    assert {"glibc", "grpc", "openssl", "boost1.81"} <= set((tmp_path / "libraries.txt").read_text().split())
    components = json.loads(next(tmp_path.glob("*.cdx.json")).read_text())["components"]
    assert {"openssl", "libarchive"} <= {each["name"] for each in components}
    (platform,) = yaml.safe_load((tmp_path / "krew.yaml").read_text())["spec"]["platforms"]
    download = Path(platform["uri"].removeprefix("file://"))
    assert hashlib.sha256(download.read_bytes()).hexdigest() == platform["sha256"]
    assert {each["from"] for each in platform["files"]} <= set(run("tar", "-tf", download).split())

    with tarfile.open(next(tmp_path.glob("*-image.tar"))) as archive:
        assert json.load(archive.extractfile("manifest.json"))[0]["RepoTags"] == [image]
    run("tar", "-C", tmp_path, "-xf", next(tmp_path.glob("*.tar.gz")))
    assert "Examples" in run("env", "-i", "-C", "/", next(tmp_path.glob("*/kubectl-quorate")), "status", "--help")

    assert f"--agent-image={image}" in helm("template", next(tmp_path.glob("*.tgz")))
    manifests = next(tmp_path.glob("quorate-*.yaml"))
    accepted = kubectl("apply", "--server-side", "--force-conflicts", "--dry-run=server", "-f", manifests, "-o", "name")
    assert {"deployment.apps/quorate", "namespace/quorate-system"} <= set(accepted.split())
    assert accepted.count("customresourcedefinition") == 4


def test_an_overlay_of_the_kustomize_base_sets_the_operators_image_and_the_agents(tmp_path):
    image = {"name": "localhost/quorate", "newName": "registry.test/quorate", "newTag": "v1"}
    overlay = {"resources": [os.path.relpath(ROOT / "deploy", tmp_path)], "images": [image]}
    (tmp_path / "kustomization.yaml").write_text(json.dumps(overlay))
    rendered = kubectl("kustomize", tmp_path)
    assert (rendered.count("registry.test/quorate:v1"), rendered.count("localhost/quorate")) == (2, 0)
    assert "deployment.apps/quorate" in kubectl(
        "apply", "--server-side", "--force-conflicts", "--dry-run=server", "-k", tmp_path
    )

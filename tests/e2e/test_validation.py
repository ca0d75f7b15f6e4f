"""What `kubectl apply` refuses, and what `kubectl explain` tells. Nothing here is stored."""

import pytest
import yaml
from harness import ROOT, Cluster, Namespace, kubectl, refusal
from harness.cluster import API_VERSION
from harness.specs import flags, pods, provided

BAD_SPECS = {
    "even replicas": ({"replicas": 2}, "spec.replicas", "an even count"),
    "too many replicas": ({"replicas": 9}, "spec.replicas", "must be 0, 1, 3, 5 or 7"),
    "negative replicas": ({"replicas": -1}, "spec.replicas", "must be 0, 1, 3, 5 or 7"),
    "old version": ({"version": "3.3.27"}, "spec.version", "unknown version"),
    "no version": ({"version": "latest"}, "spec.version", "unknown version"),
    "owned flag": ({"etcd": flags({"data-dir": "/x"})}, "spec.etcd.flags", "data-dir is owned by Quorate"),
    "flag with a field": ({"etcd": flags({"quota-backend-bytes": "1"})}, "spec.etcd.flags", "use spec.etcd.quota"),
    "flag with dashes": ({"etcd": flags({"--name": "x"})}, "spec.etcd.flags", "without leading dashes"),
    "two hosts": ({"hosts": {"pods": {}, "nodes": {}}}, "spec.hosts", "at most 1"),
    "auth on nodes": ({"hosts": {"nodes": {}}, "auth": {"enabled": True}}, "spec", "lock out the API server"),
    "no endpoints": ({"bootstrap": {"join": {"endpoints": []}}}, "spec.bootstrap.join.endpoints", "at least 1"),
    "no size": ({"hosts": pods(storage={"size": "big"})}, "spec.hosts.pods.storage.size", "such as 512Mi"),
    "size with a B": ({"etcd": {"quota": "4GB"}}, "spec.etcd.quota", "4GB as 4G"),
    "flag with a list": ({"etcd": flags({"cors": ["a", "b"]})}, "spec.etcd.flags", "text with commas"),
    "owned flag that is true": ({"etcd": flags({"auto-tls": True})}, "spec.etcd.flags", "use spec.tls"),
    "no duration": ({"recovery": {"replaceAfter": "soon"}}, "spec.recovery.replaceAfter", "such as 30s"),
    "no secret": ({"tls": {"peer": {"mode": "Provided"}}}, "spec.tls.peer", "needs secretRef"),
    "quorate's secret": ({"tls": {"peer": provided("demo-peer-ca")}}, "spec.tls.peer.secretRef", "another name"),
    "one issuer": ({"tls": {side: {"issuerRef": {"name": "a"}} for side in ("client", "peer")}}, "spec.tls", "pose as"),
    "short leaves": ({"tls": {"leafLifetime": "5s"}}, "spec.tls.leafLifetime", "at least 30s"),
    "unknown policy": ({"deletionPolicy": "Keep"}, "spec.deletionPolicy", "Retain"),
}


def dry_run(manifest):
    return Namespace("kube-public").apply(manifest, "--dry-run=server")


def cluster_named(name, **spec):
    return Cluster(None, name).manifest(**spec)


@pytest.mark.parametrize(("spec", "field", "reason"), BAD_SPECS.values(), ids=BAD_SPECS)
def test_a_bad_spec_is_refused_with_the_field_and_the_reason(spec, field, reason):
    message = refusal(dry_run, cluster_named("demo", **spec))
    assert field in message
    assert reason in message


@pytest.mark.parametrize(("name", "reason"), [("n" * 53, "at most 52"), ("a.b", "no dots"), ("1st", "a letter")])
def test_a_name_that_services_cannot_bear_is_refused(name, reason):
    message = refusal(dry_run, cluster_named(name))
    assert "metadata.name" in message
    assert reason in message


@pytest.mark.parametrize("requests", [{}, {"restart": {}, "defragment": {}}], ids=["none", "two"])
def test_a_task_makes_exactly_one_request(requests):
    task = {"apiVersion": API_VERSION, "kind": "EtcdTask", "metadata": {"name": "task"}}
    assert "exactly one of" in refusal(dry_run, task | {"spec": {"cluster": "demo"} | requests})


def test_the_examples_and_a_cluster_with_no_spec_are_accepted():
    manifests = [each for path in ROOT.glob("examples/*.yaml") for each in yaml.safe_load_all(path.read_text())]
    manifests = [each for each in manifests if each["kind"] != "ClusterClass"]
    assert manifests
    for manifest in [*manifests, {"apiVersion": API_VERSION, "kind": "EtcdCluster", "metadata": {"name": "bare"}}]:
        manifest["metadata"].pop("namespace", None)
        assert "created" in dry_run(manifest)


@pytest.mark.parametrize(
    ("field", "words"),
    [("etcdcluster.spec.replicas", "voting"), ("etcdmember.status.role", "membership"), ("etcdtask.spec", "request")],
)
def test_kubectl_explains_the_fields(field, words):
    assert words in kubectl("explain", field)

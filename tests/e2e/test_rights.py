"""Nobody gains through Quorate what they may not do themselves."""

import json
import ssl
import urllib.request

import pytest
from harness import Authority, eventually, refusal
from harness.checks import wait_whole
from harness.releases import DEFAULT, OLD_3_4
from harness.specs import pods

ACCOUNT = {"spec": {"serviceAccountName": "powerful"}}


def test_a_right_to_make_clusters_and_tasks_reaches_no_pod_secret_or_store(cluster, namespace):
    namespace.kubectl("create", "role", "tenant", "--verb=get,create,patch", "--resource=etcdclusters,etcdtasks")
    namespace.kubectl("create", "rolebinding", "tenant", "--role=tenant", "--user=tenant")
    namespace.kubectl("create", "rolebinding", "editor", "--clusterrole=edit", "--user=editor")

    def apply_as(who, manifest):
        return namespace.apply(manifest, f"--as={who}", "--dry-run=server")

    def task(**request):
        spec = {"cluster": "demo", "epoch": 1} | request
        return {"apiVersion": "quorate.dev/v1", "kind": "EtcdTask", "metadata": {"name": "it"}, "spec": spec}

    for harmless in (cluster.manifest(replicas=5), task(snapshot={})):
        eventually(lambda manifest=harmless: apply_as("tenant", manifest))
    for manifest, right in [
        (cluster.manifest(hosts=pods(template=ACCOUNT)), "create Pods"),
        (cluster.manifest(etcd={"image": "theirs"}), "create Pods"),
        (task(restoreKeys={"prefixes": ["/"], "dryRun": True}), "read this namespace's Secrets"),
        (cluster.manifest(backup={"url": "pvc://anothers/claim"}), "create Pods"),
        (cluster.manifest(backup={"url": "s3://theirs/bucket"}), "Secrets"),
        (cluster.manifest(standby={"url": "s3://theirs/bucket"}), "Secrets"),
        (cluster.manifest(clientService={"aliases": ["anothers"]}), "Services"),
        (task(copyBackups={"to": {"url": "s3://theirs/bucket"}}), "Secrets"),
        (task(restore={"from": {"url": "s3://theirs/bucket"}}), "Secrets"),
    ]:
        assert right in refusal(apply_as, "tenant", manifest)
        apply_as("editor", manifest)

    cluster.apply(replicas=0, hosts=pods(template=ACCOUNT))
    namespace.patch("etcdcluster", "demo", {"spec": {"paused": True}}, "--as=tenant")


def test_a_claims_annotation_is_not_run_as_a_template(cluster, namespace):
    ids = wait_whole(cluster.apply(replicas=1))
    cluster.delete("foreground")
    member = json.loads(cluster.claims()["demo-0"]["metadata"]["annotations"]["quorate.dev/member"])
    member["settings"] |= {"template": ACCOUNT, "image": "theirs"}
    namespace.kubectl("annotate", "--overwrite", "pvc", "demo-0", f"quorate.dev/member={json.dumps(member)}")
    cluster.apply(replicas=1)
    adopted = namespace.wait("etcdmember", "demo-0", bool)
    assert not {"template", "image"} & set(adopted["spec"]["settings"])
    assert wait_whole(cluster) == ids


@pytest.mark.parametrize("version", [DEFAULT, pytest.param(OLD_3_4, marks=pytest.mark.soak)])
def test_with_one_ca_for_both_sides_a_clients_certificate_is_no_peers(cluster, namespace, tmp_path, version):
    authority = Authority(tmp_path)
    namespace.apply_secret("ca", authority.secret_data())
    shared = {"caSecretRef": {"name": "ca"}}
    wait_whole(cluster.apply(version=version, tls={"client": shared, "peer": shared}))

    def ask_as_peer(files):
        folder = namespace.save(files)
        context = ssl.create_default_context(cadata=authority.certificate)
        context.load_cert_chain(folder / "tls.crt", folder / "tls.key")
        return urllib.request.urlopen(f"https://{cluster.host_of('demo-0')}:2380/members", timeout=10, context=context)

    assert len(json.load(ask_as_peer(authority.issue("quorate peer", [])))) == 3
    for files in (namespace.secret("demo-client-tls"), authority.issue("someone", [])):
        with pytest.raises(OSError):
            ask_as_peer(files)

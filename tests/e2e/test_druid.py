"""etcd-druid's resources, with its own CRDs, and with no etcd-druid."""

import json
from datetime import UTC, datetime

import pytest
import yaml
from harness import ROOT, Authority, Cluster, Writer, condition_of, consistently, eventually, kubectl, refusal
from harness.backups import keyspace
from harness.certificates import is_trusted, served_certificate
from harness.checks import wait_whole
from harness.programs import NEIGHBOURS, quorate
from harness.sources import start_stateful_set
from harness.waiting import wait_established

CHAIN = ROOT / "tests/data/druid-backups/gzip"
ETCD, NAME = "etcds.druid.gardener.cloud", "etcd-test"

# A Lease of etcd-druid's in any namespace holds all of them back.
pytestmark = pytest.mark.xdist_group("druid")


@pytest.fixture(autouse=True)
def definitions():
    for file in (NEIGHBOURS / "etcd-druid").iterdir():
        kubectl("apply", "--server-side", "-f", file)
        wait_established("-f", file)


def example(kind):
    manifests = yaml.safe_load_all((ROOT / "tests/data/druid-manifests.yaml").read_text())
    return next(each for each in manifests if each["kind"] == kind)


def wait_etcd(namespace, check):
    return namespace.wait(ETCD, NAME, lambda found: check(found["status"]), timeout=240)


def wait_ready(namespace):
    def is_ready(found):
        assert found["status"]["observedGeneration"] == found["metadata"]["generation"]
        assert found["status"]["ready"], found["status"]["lastOperation"]
        return True

    return namespace.wait(ETCD, NAME, is_ready, timeout=240)


def test_a_right_to_make_druids_resources_reaches_no_pod_secret_or_store(namespace):
    kinds = f"{ETCD},etcdcopybackupstasks.druid.gardener.cloud"
    eventually(lambda: namespace.kubectl("create", "role", "tenant", "--verb=get,create,patch", f"--resource={kinds}"))
    namespace.kubectl("create", "rolebinding", "tenant", "--role=tenant", "--user=tenant")
    store = {"provider": "S3", "container": "theirs", "prefix": "etcd", "secretRef": {"name": "anothers"}}
    copy = {"kind": "EtcdCopyBackupsTask", "spec": {"sourceStore": store, "targetStore": store}}
    etcd = example("Etcd")

    def refusal_of(manifest):
        manifest |= {"apiVersion": "druid.gardener.cloud/v1alpha1", "metadata": {"name": "it"}}
        namespace.apply(manifest, "--dry-run=server")
        return refusal(namespace.apply, manifest, "--as=tenant", "--dry-run=server")

    for manifest in (etcd, copy):
        eventually(lambda manifest=manifest: "Secrets" in refusal_of(manifest))
    namespace.kubectl("create", "role", "reader", "--verb=get", "--resource=secrets")
    namespace.kubectl("create", "rolebinding", "reader", "--role=reader", "--user=tenant")
    eventually(lambda: "create Pods" in refusal_of(etcd))


def test_an_etcd_starts_from_druids_backups_and_its_tasks_run(namespace, store):
    credentials = store.credentials()
    endpoint = credentials.pop("endpoint")
    credentials = {"credentials.json": json.dumps(credentials)}
    namespace.apply_secret("etcd-backup-aws", credentials)
    way_to_store = namespace.save(store.credentials())
    quorate("backups", "copy", CHAIN / "etcd-main", "--to", store.url(NAME), "--to-credentials-dir", way_to_store)
    etcd = example("Etcd")
    etcd["spec"]["replicas"] = 1
    own = {"provider": "S3", "container": "backups", "prefix": NAME, "endpointOverride": endpoint}
    own["secretRef"] = {"name": "etcd-backup-aws", "namespace": "kube-system"}
    etcd["spec"]["backup"]["store"] = own
    namespace.apply(etcd)
    refused = wait_etcd(namespace, lambda status: status["lastOperation"]["state"] == "Error")["status"]
    assert refused["lastErrors"][0]["description"] == "spec.backup.store.secretRef names another namespace"

    del own["secretRef"]["namespace"]
    namespace.apply(etcd)
    cluster = Cluster(namespace, NAME)
    ready = wait_ready(namespace)
    assert keyspace(cluster.etcd())[1] == json.loads((CHAIN / "expected.json").read_text())["kvs"]
    assert [(each["role"], each["status"]) for each in ready["status"]["members"]] == [("Leader", "Ready")]
    assert condition_of(ready, "Ready")["reason"] == "Quorate"
    assert "spec.etcd.defragmentationSchedule" in condition_of(ready, "SettingsHonoured")["message"]
    assert cluster.pods()[f"{NAME}-0"]["metadata"]["labels"]["gardener.cloud/role"] == "controlplane"
    assert [each["port"] for each in namespace.get("service", f"{NAME}-client")["spec"]["ports"]] == [2379, 2380]
    wait_etcd(namespace, lambda status: condition_of({"status": status}, "BackupReady")["reason"] == "BackupSucceeded")

    task = example("EtcdOpsTask")
    task["spec"]["ttlSecondsAfterFinished"] = 5
    namespace.apply(task)
    namespace.wait("etcdopstask", task["metadata"]["name"], lambda found: found["status"]["state"] == "Succeeded")
    copy = example("EtcdCopyBackupsTask")
    copy["spec"] = {"sourceStore": own, "targetStore": own | {"prefix": "elsewhere"}}
    namespace.apply(copy)
    namespace.wait("etcdcopybackupstask", NAME, lambda found: condition_of(found, "Succeeded")["status"] == "True")
    assert "full" in store.quorate(namespace, "backups", "list", store.url("elsewhere")).lower()
    namespace.wait_absent("etcdopstasks")

    namespace.apply_secret("etcd-backup-aws", credentials | {"region": "eu-west-1"})
    namespace.patch(ETCD, NAME, {"spec": {"replicas": 0}})
    eventually(lambda: namespace.secret(f"{NAME}-druid-store")["region"] == "eu-west-1", "a Secret to be followed")
    namespace.apply_secret("etcd-backup-aws", credentials)
    consistently(lambda: cluster.get()["spec"]["replicas"] == 1, "that an edit waits to be asked for", duration=3)
    namespace.kubectl("annotate", ETCD, NAME, "druid.gardener.cloud/operation=reconcile")
    asleep = wait_etcd(namespace, lambda status: condition_of({"status": status}, "Ready")["reason"] == "NotChecked")
    assert "druid.gardener.cloud/operation" not in asleep["metadata"]["annotations"]
    namespace.kubectl("delete", ETCD, NAME)
    namespace.wait_absent("etcdclusters")
    assert cluster.volumes() == {f"{NAME}-0"}


@pytest.mark.soak
def test_a_copy_waits_for_the_final_snapshot_after_which_nothing_is_written(namespace, store):
    credentials = store.credentials()
    own = {"provider": "S3", "container": "backups", "prefix": NAME, "endpointOverride": credentials.pop("endpoint")}
    own["secretRef"] = {"name": "etcd-backup-aws"}
    namespace.apply_secret("etcd-backup-aws", {"credentials.json": json.dumps(credentials)})
    etcd = example("Etcd")
    etcd["spec"]["replicas"], etcd["spec"]["backup"]["store"] = 1, own
    namespace.apply(etcd)
    cluster = Cluster(namespace, NAME)
    eventually(cluster.get)
    cluster.wait_ready().wait_condition("FullSnapshotBackupReady")

    copy = example("EtcdCopyBackupsTask")
    copy["spec"] = {"sourceStore": own, "targetStore": own | {"prefix": "elsewhere"}}
    copy["spec"]["waitForFinalSnapshot"] = {"enabled": True, "timeout": "5m0s"}
    namespace.apply(copy)
    consistently(lambda: "conditions" not in namespace.get("etcdcopybackupstask", NAME).get("status", {}), duration=10)
    cluster.etcd().put("last", "1")
    revision = cluster.etcd().json("get", "last")["header"]["revision"]
    task = example("EtcdOpsTask")
    task["spec"]["config"]["onDemandSnapshot"] |= {"type": "full", "isFinal": True}
    namespace.apply(task)
    namespace.wait("etcdopstask", task["metadata"]["name"], lambda found: found["status"]["state"] == "Succeeded")
    cluster.wait_condition("QuorumReached", "False", "HandedOver")
    done = namespace.wait("etcdcopybackupstask", NAME, lambda it: condition_of(it, "Succeeded")["status"] == "True")
    assert f"reaches revision {revision}" in condition_of(done, "Succeeded")["message"]
    assert "Warning" not in condition_of(done, "Succeeded")["message"]


def test_members_are_taken_over_only_when_asked_and_once_druid_has_stopped(namespace, tmp_path):
    cluster, authority = Cluster(namespace, NAME), Authority(tmp_path)
    namespace.apply_secret("server", authority.issue_for(cluster))
    namespace.apply_secret("ca", {"bundle.crt": authority.certificate})
    labels = {"app.kubernetes.io/managed-by": "etcd-druid", "app.kubernetes.io/part-of": NAME}

    def add_sidecar(_, pod):
        sidecar = {"name": "backup-restore", "image": "kubelab.local/pause:1"}
        pod["containers"].append(sidecar | {"securityContext": pod["containers"][0]["securityContext"]})
        pod["terminationGracePeriodSeconds"] = 2

    old = start_stateful_set(namespace, 1, "server", NAME, f"{NAME}-peer", labels, edit=add_sidecar)
    lease = {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": "druid-leader-election"}}
    namespace.apply(lease | {"spec": {"renewTime": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"}})

    etcd = example("Etcd")
    etcd["metadata"] |= {
        "annotations": {"quorate.dev/take-over": "true"},
        "finalizers": ["druid.gardener.cloud/etcd-druid"],
    }
    tls = {"tlsCASecretRef": {"name": "ca", "dataKey": "bundle.crt"}, "serverTLSSecretRef": {"name": "server"}}
    etcd["spec"]["etcd"] |= {"peerUrlTls": tls, "clientUrlTls": tls | {"clientTLSSecretRef": {"name": "server"}}}
    etcd["spec"]["etcd"]["enableGRPCGateway"] = True
    etcd["spec"]["replicas"] = 1
    namespace.apply(etcd)
    consistently(lambda: cluster.get() is None, "that a running etcd-druid keeps its Etcd", duration=3)
    namespace.kubectl("annotate", ETCD, NAME, "quorate.dev/take-over-")
    namespace.kubectl("delete", "lease", "druid-leader-election")
    consistently(lambda: "status" not in namespace.get(ETCD, NAME), "that nothing is taken unasked", duration=12)

    namespace.apply_secret("ca-and-key", authority.secret_data())
    secrets = ["--tls-secret=server", "--client-secret=ca-and-key", "--peer-secret=ca-and-key"]
    native = yaml.safe_load(quorate("migrate", "--from", f"druid/{NAME}", "-n", namespace.name, *secrets))["spec"]
    assert (native["etcd"]["quota"], native["clientService"]["aliases"]) == ("8Gi", [f"{NAME}-client", f"{NAME}-peer"])

    with Writer(old, follows_members=False) as writer:
        namespace.kubectl("annotate", ETCD, NAME, "quorate.dev/take-over=true")
        namespace.wait("etcdcluster", NAME, lambda found: "bootstrap" not in found["spec"], timeout=240)
        wait_ready(namespace)
        eventually(lambda: namespace.get("pod", f"{NAME}-0") is None)
        writer.wait_for_write()
    writer.verify()
    assert set(wait_whole(cluster)) == {f"{NAME}-1"}
    events = [each["message"] for each in sorted(namespace.list("events"), key=lambda each: each["metadata"]["name"])]
    steps = [each for each in events if each.startswith(("stopping etcd-druid's sidecar", "removing the source's"))]
    assert [each.split()[0] for each in steps] == ["stopping", "removing"]
    assert "finalizers" not in namespace.get(ETCD, NAME)["metadata"]
    assert namespace.get("pvc", f"data-{NAME}-0")


def test_a_ca_is_rotated_by_two_edits_as_gardener_does(namespace, tmp_path):
    cluster, old, new = Cluster(namespace, NAME), Authority(tmp_path, "old"), Authority(tmp_path, "new")
    etcd = example("Etcd")
    etcd["spec"]["replicas"] = 1
    etcd["metadata"]["annotations"] = {"druid.gardener.cloud/operation": "reconcile"}

    def use(name, trusted, issuer):
        """Returns once the member serves that issuer's certificate, and lets in a client of each trusted CA."""
        namespace.apply_secret(f"ca-{name}", {"ca.crt": "".join(each.certificate for each in trusted)})
        namespace.apply_secret(f"server-{name}", issuer.issue_for(cluster))
        references = {"tlsCASecretRef": "ca", "serverTLSSecretRef": "server", "clientTLSSecretRef": "server"}
        etcd["spec"]["etcd"]["clientUrlTls"] = {key: {"name": f"{stem}-{name}"} for key, stem in references.items()}
        namespace.apply(etcd)
        wait_ready(namespace)
        for authority in trusted:
            eventually(cluster.etcd(tls=authority.issue("client") | {"ca.crt": issuer.certificate}).serves)
        eventually(lambda: is_trusted(served_certificate(cluster.host_of(f"{NAME}-0"), 2379), issuer.certificate))

    use("first", [old], old)
    use("both", [old, new], old)
    use("second", [new], new)
    cluster.wait(lambda status: not status.get("warnings"), "the old CA to be dropped")


@pytest.mark.soak
def test_an_etcd_of_three_runs(namespace):
    namespace.apply(example("Etcd"))
    assert wait_ready(namespace)["status"]["readyReplicas"] == 3
    wait_whole(Cluster(namespace, NAME))


@pytest.mark.soak
def test_a_hibernated_stateful_set_is_woken_and_its_data_taken_over(namespace):
    labels = {"app.kubernetes.io/managed-by": "etcd-druid", "app.kubernetes.io/part-of": NAME}
    old = start_stateful_set(namespace, 1, None, NAME, f"{NAME}-peer", labels)
    old.put("precious", "data")
    namespace.kubectl("scale", "statefulset", NAME, "--replicas=0")
    namespace.wait_absent("pods")

    etcd = example("Etcd")
    etcd["metadata"]["annotations"] = {"quorate.dev/take-over": "true"}
    etcd["spec"]["replicas"] = 1
    namespace.apply(etcd)
    namespace.wait("etcdcluster", NAME, lambda found: "bootstrap" not in found["spec"], timeout=240)
    wait_ready(namespace)
    assert eventually(lambda: old.get("precious")) == "data"

"""What the chart promises by itself: the operator's rights, and the webhook's reach while the operator is down."""

import json

import pytest
from harness import CommandFailed, eventually, kubectl, quorate, refusal
from harness.operator import NAMESPACE, USER

MANAGED = {"app.kubernetes.io/managed-by": "quorate"}
WEBHOOK = "validatingwebhookconfiguration/quorate-quorate-system"
ASKED_THE_WEBHOOK = 'failed calling webhook "protect.quorate.dev"'


def may(*request):
    try:
        return kubectl("auth", "can-i", f"--as={USER}", *request).strip() == "yes"
    except CommandFailed as error:
        assert error.output.splitlines()[-1].startswith("no"), error
        return False


def test_the_operator_has_only_the_rights_that_it_needs():
    assert may("patch", "pods", "--subresource=resize")
    assert may("patch", WEBHOOK)
    assert may("update", "lease/quorate", "-n", NAMESPACE)
    assert not may("patch", "validatingwebhookconfiguration/another")
    assert not may("update", "lease/another", "-n", NAMESPACE)
    assert not may("create", "pods", "--subresource=exec")
    assert not may("delete", "etcdclusters.quorate.dev")
    assert not may("patch", "nodes")
    assert not may("patch", "customresourcedefinitions/etcdclusters.quorate.dev")


def test_kubernetes_own_roles_cover_every_kind(namespace):
    for role in ("view", "edit"):
        namespace.kubectl("create", "rolebinding", role, f"--clusterrole={role}", f"--user={role}")
    for kind in ("etcdclusters", "etcdtasks", "etcdusers"):
        eventually(lambda kind=kind: namespace.kubectl("auth", "can-i", "list", kind, "--as=view"))
        eventually(lambda kind=kind: namespace.kubectl("auth", "can-i", "create", kind, "--as=edit"))
        assert refusal(namespace.kubectl, "auth", "can-i", "create", kind, "--as=view") == "no"


@pytest.mark.exclusive
def test_the_webhook_exempts_what_must_work_with_the_operator_down(namespace, operator):
    def create(kind, name, labels, **rest):
        namespace.apply({"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "labels": labels}} | rest)

    def patch(change, *flags):
        namespace.patch("secret", "guarded", change, "--dry-run=server", *flags)

    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    set_aside = MANAGED | {"quorate.dev/set-aside": "true"}
    operator.stop()
    create("Secret", "guarded", set_aside, stringData={"key": "value"})
    create("Secret", "foreign", {})
    create("PersistentVolumeClaim", "guarded", MANAGED, spec=claim)
    create("PersistentVolumeClaim", "aside", set_aside, spec=claim)

    edit = {"stringData": {"key": "other"}}
    for change in (edit, {"data": None}, {"immutable": True}, {"metadata": {"labels": None}}):
        assert ASKED_THE_WEBHOOK in refusal(patch, change)
    assert ASKED_THE_WEBHOOK in refusal(patch, edit | {"metadata": {"annotations": {"a": "b"}}})
    for target in ("secret/guarded", "pvc/guarded"):
        assert ASKED_THE_WEBHOOK in refusal(namespace.kubectl, "delete", target)

    patch({"metadata": {"annotations": {"a": "b"}, "finalizers": ["example.com/hold"]}})
    patch(edit, f"--as={USER}")
    for user in ("system:kube-controller-manager", "system:kube-scheduler", "system:serviceaccount:kube-system:any"):
        patch(edit, f"--as={user}", "--as-group=system:masters")
    patch(edit, "--as=a-node", "--as-group=system:nodes", "--as-group=system:masters")
    namespace.patch("secret", "foreign", {"metadata": {"labels": MANAGED}})
    namespace.kubectl("delete", "pvc/aside")
    namespace.delete()


@pytest.mark.exclusive
def test_helm_upgrade_upgrades_the_crds_and_keeps_the_webhooks_trust(operator):
    def bundle():
        return kubectl("get", WEBHOOK, "-o", "jsonpath={.webhooks[0].clientConfig.caBundle}")

    before = eventually(bundle)
    # With no operator, nothing could put back a bundle that Helm had wiped.
    operator.upgrade("replicas=0")
    eventually(lambda: not operator.pods())
    field = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/login"
    kubectl("patch", "crd/etcdusers.quorate.dev", "--type=json", "-p", json.dumps([{"op": "remove", "path": field}]))
    operator.upgrade("replicas=0", "clusterDomain=elsewhere.test")
    assert bundle() == before
    assert '"login"' in kubectl("get", "crd/etcdusers.quorate.dev", "-o", "json")
    assert kubectl("get", "clusterrolebinding", "quorate-quorate-system-crds", "--ignore-not-found") == ""

    kubectl("label", "--overwrite", "crd/etcdusers.quorate.dev", "app.kubernetes.io/version=10.0.0")
    try:
        assert "etcdusers.quorate.dev stays" in quorate("crd", "--apply")
    finally:
        kubectl("label", "crd/etcdusers.quorate.dev", "app.kubernetes.io/version-")

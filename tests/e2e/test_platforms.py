"""What OpenShift and cluster-autoscaler ask of Pods."""

import json

import pytest
from harness import eventually, kubectl, refusal
from harness.backups import wait_backed_up

FIRST_ID = 1000680000


@pytest.fixture
def openshift(namespace):
    """Stands in for the SecurityContextConstraints restricted-v2, which admit only the namespace's own IDs."""
    ranges = [f"openshift.io/sa.scc.{kind}={FIRST_ID}/10000" for kind in ("uid-range", "supplemental-groups")]
    kubectl("annotate", "namespace", namespace.name, *ranges)
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}
    selector = {"matchLabels": {"kubernetes.io/metadata.name": namespace.name}}
    check = f"object.spec.securityContext.runAsUser == {FIRST_ID} && object.spec.securityContext.fsGroup == {FIRST_ID}"
    specs = {
        "ValidatingAdmissionPolicy": {
            "matchConstraints": {"resourceRules": [rule], "namespaceSelector": selector},
            "validations": [{"expression": check, "reason": "Forbidden", "message": "not in the namespace's range"}],
        },
        "ValidatingAdmissionPolicyBinding": {"policyName": namespace.name, "validationActions": ["Deny"]},
    }
    common = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": namespace.name}}
    objects = "\n".join(json.dumps(common | {"kind": kind, "spec": spec}) for kind, spec in specs.items())
    kubectl("create", "-f", "-", stdin=objects)
    namespace.kubectl("label", "namespace", namespace.name, "pod-security.kubernetes.io/enforce-")
    eventually(
        lambda: "ValidatingAdmissionPolicy" in refusal(namespace.kubectl, "run", "a", "--image=a", "--dry-run=server")
    )
    yield
    kubectl("delete", "-f", "-", stdin=objects)


def safe_to_evict(cluster):
    annotations = [pod["metadata"]["annotations"] for pod in cluster.pods().values()]
    return {each["cluster-autoscaler.kubernetes.io/safe-to-evict"] for each in annotations}


@pytest.mark.usefixtures("openshift")
def test_members_take_openshifts_ids_and_the_autoscaler_may_evict_any_but_a_lone_one(cluster, namespace, store):
    wait_backed_up(cluster.apply(replicas=1, backup=store.backup(namespace)))
    assert cluster.data_of("demo-0").stat().st_uid == FIRST_ID
    cluster.run_task(verifyBackup={})
    assert safe_to_evict(cluster) == {"false"}
    before = cluster.processes("demo-0")
    cluster.patch(replicas=3)
    eventually(lambda: len(cluster.pods()) > 1 and safe_to_evict(cluster) == {"true"})
    assert cluster.processes("demo-0") == before

"""The installed operator. Whatever a test does to it is undone when the test ends."""

import re
import urllib.request

from .audit import AuditLog
from .etcd import in_url
from .faults import kill_container
from .namespace import Namespace
from .programs import ROOT, helm
from .waiting import eventually

NAMESPACE = "quorate-system"
SELECTOR = "app.kubernetes.io/name=quorate"
USER = f"system:serviceaccount:{NAMESPACE}:quorate"


class Operator:
    def __init__(self, undo, may_disrupt):
        self.namespace = Namespace(NAMESPACE)
        self._undo = undo
        self._may_disrupt = may_disrupt
        self._replicas = None

    def pods(self):
        return self.namespace.list("pods", SELECTOR)

    def image(self):
        return self.namespace.get("deployment", "quorate")["spec"]["template"]["spec"]["containers"][0]["image"]

    def logs(self):
        return self.namespace.kubectl("logs", "-l", SELECTOR, "--tail=-1", "--ignore-errors")

    def audit(self, namespace=None):
        """Starts counting: len(audit.writes()) is the operator's API writes since."""
        return AuditLog(USER, namespace and namespace.name)

    def leader(self, timeout=120):
        """Returns the running Pod that holds the Lease, waiting for one if need be."""

        def find():
            objects = self.namespace.list("leases,pods")
            holder = next((each["spec"].get("holderIdentity") for each in objects if each["kind"] == "Lease"), None)
            for pod in objects:
                if pod["kind"] == "Pod" and (holder or "").startswith(pod["metadata"]["name"]):
                    return "running" in pod["status"]["containerStatuses"][0]["state"] and pod
            return None

        return eventually(find, "the operator to have a leader", timeout)

    def metric(self, name, namespace, leader=None):
        """Its one sample for that namespace. To ask often, pass leader() found beforehand."""
        address = in_url((leader or self.leader())["status"]["podIP"])
        with urllib.request.urlopen(f"http://{address}:8081/metrics", timeout=20) as reply:
            (value,) = re.findall(rf'^{name}\S*namespace="{namespace.name}"\S* (\S+)', reply.read().decode(), re.M)
        return float(value)

    def kill_leader(self, leader=None):
        """SIGKILL, so the Lease is not handed over. To hit a narrow moment, pass leader() found beforehand."""
        self._disrupt()
        leader = leader or self.leader()
        kill_container(leader)
        # A new Pod comes sooner than a restart, whose back-off grows with each kill.
        self.namespace.kubectl("delete", "pod", leader["metadata"]["name"], "--wait=false")

    def scale(self, replicas):
        self._disrupt()
        self.namespace.kubectl("scale", "deployment/quorate", f"--replicas={replicas}")
        if replicas == 0:
            eventually(lambda: not self.pods(), "the operator to stop")
        else:
            self.namespace.kubectl("rollout", "status", "deployment/quorate", timeout=180)

    def stop(self):
        self.scale(0)

    def start(self):
        self._disrupt()
        self.scale(self._replicas)

    def upgrade(self, *settings):
        """Runs helm upgrade with settings such as "image.tag=next"."""
        self._disrupt()
        values = helm("get", "values", "quorate", "-n", NAMESPACE, "-o", "yaml")
        # Scaling by kubectl took the field `replicas` from Helm.
        upgrade = ["upgrade", "quorate", ROOT / "deploy/chart", "-n", NAMESPACE, "--wait", "--force-conflicts", "-f-"]
        self._undo.callback(helm, *upgrade, "--reset-values", stdin=values)
        helm(*upgrade, *(f"--set={setting}" for setting in settings), stdin=values)

    def _disrupt(self):
        assert self._may_disrupt, "a test that disrupts the operator must be marked exclusive"
        if self._replicas is None:
            self._replicas = self.namespace.get("deployment", "quorate")["spec"]["replicas"]
            self._undo.callback(self.start)

"""One EtcdCluster, as its user sees it."""

import json
import secrets
from contextlib import contextmanager

from .damage import empty_directory
from .etcd import Etcd
from .faults import kill_container
from .namespace import condition_of
from .processes import etcd_of, processes_of
from .programs import CommandFailed
from .waiting import eventually
from .writer import Writer

API_VERSION = "quorate.dev/v1"
FINISHED = ("Succeeded", "Failed", "Rejected")
SET_ASIDE = "quorate.dev/set-aside"


class Cluster:
    def __init__(self, namespace, name):
        self.namespace = namespace
        self.name = name
        self.selector = f"app.kubernetes.io/instance={name},app.kubernetes.io/managed-by=quorate"

    def manifest(self, **spec):
        return {"apiVersion": API_VERSION, "kind": "EtcdCluster", "metadata": {"name": self.name}, "spec": spec}

    def apply(self, **spec):
        self.namespace.apply(self.manifest(**spec))
        return self

    def patch(self, **spec):
        """Merges into the spec; None removes a field."""
        self.namespace.patch("etcdcluster", self.name, {"spec": spec})
        return self

    def pause(self):
        """Returns once the operator holds still."""
        self.patch(paused=True).wait_condition("Progressing", "False", "Paused")
        return self

    def unprotect(self):
        """Returns once the webhook has heard of it."""
        self.namespace.kubectl("annotate", "etcdcluster", self.name, "quorate.dev/unprotected=true")
        eventually(lambda: self.namespace.kubectl("delete", "service", f"{self.name}-client", "--dry-run=server"))

    def delete(self, cascade="background", timeout=120):
        self.namespace.kubectl("delete", "etcdcluster", self.name, f"--cascade={cascade}", timeout=timeout)

    def get(self):
        return self.namespace.get("etcdcluster", self.name)

    def status(self):
        return (self.get() or {}).get("status", {})

    def condition(self, kind):
        return condition_of(self.get() or {}, kind)

    def wait(self, check, what=None, timeout=180):
        """Returns the first status of the current generation that passes check(status)."""
        __tracebackhide__ = True

        def passes(cluster):
            assert cluster["status"]["observedGeneration"] == cluster["metadata"]["generation"]
            return check(cluster["status"])

        return self.namespace.wait("etcdcluster", self.name, passes, what or f"{self.name}'s status", timeout)["status"]

    def wait_condition(self, kind, status="True", reason=None, message="", timeout=180):
        """Returns the condition once it has that status and reason, and holds that text in its message."""
        __tracebackhide__ = True

        def matches(current):
            found = condition_of({"status": current}, kind)
            wanted = found.get("status") == status and reason in (None, found.get("reason"))
            assert wanted and message in found.get("message", ""), found
            return True

        return condition_of({"status": self.wait(matches, f"{self.name} to be {kind}={status}", timeout)}, kind)

    def wait_ready(self, timeout=180):
        __tracebackhide__ = True
        self.wait_condition("Ready", timeout=timeout)
        return self

    def owned(self, kind):
        """Returns the cluster's objects of one kind, by name."""
        return {each["metadata"]["name"]: each for each in self.namespace.list(kind, self.selector)}

    def members(self):
        return self.owned("etcdmembers")

    def pods(self):
        """Returns the members' Pods, and not those of tasks."""
        found = self.owned("pods").items()
        return {name: pod for name, pod in found if pod["metadata"]["labels"]["app.kubernetes.io/name"] == "etcd"}

    def claims(self):
        return self.owned("persistentvolumeclaims")

    def volumes(self, set_aside=False):
        """Returns the members whose data is in use, or else those whose data has been set aside."""
        return {
            name for name, claim in self.claims().items() if (SET_ASIDE in claim["metadata"]["labels"]) == set_aside
        }

    def events(self):
        events = sorted(self.namespace.list("events"), key=lambda each: each["metadata"]["name"])
        return [each["message"] for each in events if each["involvedObject"]["name"] == self.name]

    def followers(self):
        status = self.wait(lambda status: status["leader"], "a leader")
        return sorted(each["name"] for each in status["memberRefs"] if each["name"] != status["leader"])

    def starts(self):
        return {name: member["status"]["etcdStarts"] for name, member in self.members().items()}

    def processes(self, *members, timeout=30):
        """Returns the etcd process of those members, or of each. It stays equal until that etcd is restarted."""

        def find():
            pods = self.pods()
            return {name: etcd_of(pods[name]) for name in members or pods}

        # A Pod's status names its container a moment after that has started.
        return eventually(find, "etcd to run", timeout)

    def host_of(self, member):
        return f"{member}.{self.name}-peer.{self.namespace.name}.svc"

    def volume_of(self, member):
        return self.namespace.volume(member)

    def data_of(self, member):
        """Of the epoch in which the member was made."""
        return self.volume_of(member) / "data/member"

    def crash(self, member):
        kill_container(self.pods()[member])

    def node_of(self, member):
        return self.pods()[member]["spec"]["nodeName"]

    def logs(self, member):
        return self.namespace.kubectl("logs", self.pods()[member]["metadata"]["name"], "-c", "etcd")

    def lose_disk(self, member):
        """Empties the member's volume, and kills its container if it has one, since etcd keeps its files open."""
        pod = self.pods().get(member)
        empty_directory(self.volume_of(member))
        try:
            if pod:
                kill_container(pod)
        except CommandFailed:
            # The operator may have been quicker.
            if processes_of(pod):
                raise

    def etcd(self, *members, tls=None):
        """Reaches those members, or else the client Service. Keep the result: making it costs a kubectl.

        tls is a Secret's name, its data, or False for plain HTTP. The default follows the spec's client mode.
        """
        if tls is None:
            client = self.get()["spec"].get("tls", {}).get("client", {})
            secret = client.get("secretRef", {}).get("name", f"{self.name}-client-tls")
            tls = client.get("mode") != "Disabled" and secret
        files = self.namespace.secret(tls) if isinstance(tls, str) else tls
        assert files is not None, f"there is no Secret {tls}"
        hosts = list(map(self.host_of, members)) or [f"{self.name}-client.{self.namespace.name}.svc"]
        return Etcd(hosts, self.namespace.save(files) if files else None)

    @contextmanager
    def writing(self, tls=None):
        """Writes throughout the block and once after it. Then every acknowledged write must be there."""
        with Writer(self.etcd(tls=tls)) as writer:
            yield writer
            writer.wait_for_write()
        writer.verify()

    def start_task(self, **request):
        """Creates an EtcdTask, as in start_task(defragment={}), and returns its name."""
        name = f"{self.name}-{secrets.token_hex(3)}"
        spec = {"cluster": self.name} | request
        task = {"apiVersion": API_VERSION, "kind": "EtcdTask", "metadata": {"name": name}, "spec": spec}
        self.namespace.kubectl("create", "-f", "-", stdin=json.dumps(task))
        return name

    def wait_task(self, name, expect="Succeeded", timeout=180):
        """Returns the task's last status."""
        task = self.namespace.wait(
            "etcdtask", name, lambda task: task["status"]["state"] in FINISHED, f"task {name} to finish", timeout
        )
        assert task["status"]["state"] == expect, task["status"]
        return task["status"]

    def run_task(self, expect="Succeeded", timeout=180, **request):
        return self.wait_task(self.start_task(**request), expect, timeout)

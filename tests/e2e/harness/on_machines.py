"""An EtcdCluster with hosts.machines, so that the same tests can drive it."""

from contextlib import contextmanager
from urllib.parse import urlsplit

from .cluster import Cluster
from .cluster_api import template_ref
from .etcd import Etcd
from .on_nodes import disk_of, in_node
from .writer import Writer

HOOK = "pre-terminate.delete.hook.machine.cluster.x-k8s.io/quorate"


class ClusterOnMachines(Cluster):
    def manifest(self, **spec):
        machines = {"clusterName": "prod", "infrastructureRef": template_ref("first")} | spec.pop("machines", {})
        return super().manifest(hosts={"machines": machines}, **spec)

    def change_machines(self, **machines):
        return self.patch(hosts={"machines": machines})

    def machines(self):
        return self.owned("machines")

    def volumes(self, set_aside=False):
        return set() if set_aside else set(self.machines())

    def pods(self):
        """No API server knows the static pods, so this has what the other tests read of a Pod, from containerd."""
        return {name: self._pod_on(machine) for name, machine in self.machines().items()}

    def node_of(self, member):
        return self._node_of(self.namespace.get("machine", member))

    def host_of(self, member):
        return self.namespace.get("etcdmember", member)["spec"]["address"]

    def volume_of(self, member):
        return disk_of(self.node_of(member)) / "var/lib/etcd"

    def logs(self, member):
        return "".join(file.read_text() for file in disk_of(self.node_of(member)).glob("var/log/pods/*/etcd/*.log"))

    def etcd(self, *members, tls=None):
        """With no Service, the default is the endpoints that status has now."""
        named = super().etcd(*members, tls=tls)
        return named if members else Etcd([urlsplit(url).hostname for url in self.status()["endpoints"]], named.tls)

    @contextmanager
    def writing(self, tls=None):
        with Writer(self.etcd(tls=tls)) as writer:
            yield writer
            # A lone member's successor can take over between two of the writer's looks at the membership.
            writer.also_try(self.etcd(tls=tls).hosts)
            writer.wait_for_write()
        writer.verify(self.etcd(tls=tls))

    @staticmethod
    def _node_of(machine):
        return "node" + machine["spec"]["providerID"].removeprefix("kubelab://")

    def _pod_on(self, machine):
        node = self._node_of(machine)
        running = in_node(node, "ctr", "-n", "k8s.io", "tasks", "list", "-q").split()
        statuses = []
        for name in ("etcd", "backup"):
            named = f'labels."io.kubernetes.container.name"=={name}'
            made = in_node(node, "ctr", "-n", "k8s.io", "containers", "list", "-q", named).split()
            statuses += [
                {"name": name, "containerID": each, "restartCount": len(made) - 1} for each in made if each in running
            ]
        spec = {"nodeName": node, "containers": [{"name": "etcd"}]}
        return {"metadata": machine["metadata"], "spec": spec, "status": {"containerStatuses": statuses}}

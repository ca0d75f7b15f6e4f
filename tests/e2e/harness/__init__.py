"""What the end-to-end tests share. It drives only kubectl, helm, etcdctl, quorate and kubelab."""

from .audit import AuditLog
from .certificates import Authority
from .cluster import Cluster
from .diagnosis import diagnose
from .etcd import Etcd
from .faults import ApiServer, Nodes, kill_container
from .namespace import Namespace, condition_of
from .operator import Operator
from .programs import ROOT, CommandFailed, helm, kubectl, kubelab, quorate, refusal
from .waiting import consistently, eventually
from .writer import Writer

__all__ = [
    "ROOT",
    "ApiServer",
    "AuditLog",
    "Authority",
    "Cluster",
    "CommandFailed",
    "Etcd",
    "Namespace",
    "Nodes",
    "Operator",
    "Writer",
    "condition_of",
    "consistently",
    "diagnose",
    "eventually",
    "helm",
    "kill_container",
    "kubectl",
    "kubelab",
    "quorate",
    "refusal",
]

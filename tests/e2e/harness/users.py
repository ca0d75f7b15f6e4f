"""EtcdUsers of the cluster `demo`."""

from .namespace import condition_of


def user(name, *prefixes, **spec):
    spec = {"cluster": "demo", "permissions": [{"prefix": prefix} for prefix in prefixes]} | spec
    return {"apiVersion": "quorate.dev/v1", "kind": "EtcdUser", "metadata": {"name": name}, "spec": spec}


def wait_user(namespace, name, reason, timeout=120):
    def stands_so(found):
        ready = condition_of(found, "Ready")
        assert (ready["reason"], ready["observedGeneration"]) == (reason, found["metadata"]["generation"]), ready
        return True

    return condition_of(namespace.wait("etcduser", name, stands_so, timeout=timeout), "Ready")

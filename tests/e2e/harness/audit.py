"""Who wrote what, from the API server's audit log."""

import json
from pathlib import Path
from typing import NamedTuple

from .programs import kubelab


class Write(NamedTuple):
    user: str
    verb: str
    resource: str
    namespace: str | None
    name: str | None
    code: int


def _parse(line):
    event = json.loads(line)
    target = event.get("objectRef", {})
    resource = "/".join(target[part] for part in ("resource", "subresource") if part in target)
    where = target.get("namespace"), target.get("name")
    return Write(event["user"].get("username"), event["verb"], resource, *where, event["responseStatus"]["code"])


class AuditLog:
    """The writes from now on, refused ones and those that change nothing included."""

    def __init__(self, user=None, namespace=None):
        self._user, self._namespace = user, namespace
        self._path = Path(kubelab("path", "audit").strip())
        self._start = self._path.stat().st_size

    def writes(self):
        """Leaves out Leases, which are heartbeats."""
        with self._path.open("rb") as log:
            log.seek(self._start)
            writes = [_parse(line) for line in log if line.endswith(b"\n")]
        return [
            write
            for write in writes
            if self._user in (None, write.user)
            and self._namespace in (None, write.namespace)
            and write.resource != "leases"
        ]

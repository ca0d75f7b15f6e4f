"""Objects in one namespace, through kubectl."""

import base64
import json
import tempfile
from pathlib import Path

from .programs import kubectl, kubelab
from .waiting import eventually, watch_until


def condition_of(resource, kind):
    """Returns the condition of that type, or {} if it is absent."""
    return next((each for each in resource.get("status", {}).get("conditions", []) if each["type"] == kind), {})


class Namespace:
    def __init__(self, name):
        self.name = name
        self._scratch = tempfile.TemporaryDirectory(prefix=f"quorate-{name}-")

    @classmethod
    def create(cls, name):
        metadata = {"name": name, "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}
        manifest = {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
        kubectl("create", "--validate=false", "-f", "-", stdin=json.dumps(manifest))
        return cls(name)

    def delete(self, wait=True, timeout=120):
        kubectl("delete", "namespace", self.name, "--ignore-not-found", f"--wait={wait}", timeout=timeout)

    def kubectl(self, *arguments, **options):
        return kubectl("-n", self.name, *arguments, **options)

    def apply(self, manifest, *flags):
        """Takes an object, or YAML."""
        text = manifest if isinstance(manifest, str) else json.dumps(manifest)
        return self.kubectl("apply", *flags, "-f", "-", stdin=text)

    def patch(self, kind, name, patch, *flags):
        return self.kubectl("patch", kind, name, "--type=merge", "-p", json.dumps(patch), *flags)

    def get(self, kind, name):
        """Returns None if there is no such object."""
        return json.loads(self.kubectl("get", kind, name, "--ignore-not-found", "-o", "json") or "null")

    def list(self, kind, selector=""):
        return json.loads(self.kubectl("get", kind, "-l", selector, "-o", "json"))["items"]

    def wait(self, kind, name, check, what=None, timeout=120):
        """Returns the first version of the object that passes check(object). It need not exist yet."""
        __tracebackhide__ = True
        return watch_until(["-n", self.name, kind, f"--field-selector=metadata.name={name}"], check, what, timeout)

    def wait_absent(self, kinds, selector="", timeout=120):
        __tracebackhide__ = True

        def are_gone():
            assert self.kubectl("get", kinds, "-l", selector, "-o", "name").split() == []
            return True

        eventually(are_gone, f"the {kinds} to go", timeout)

    def limit(self, resource, count):
        """Sets the ResourceQuota `limit`, so that the API server refuses further objects of that kind."""
        spec = {"hard": {f"count/{resource}": count}}
        self.apply({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "limit"}, "spec": spec})
        self.wait("resourcequota", "limit", lambda quota: quota["status"]["used"])

    def secret(self, name):
        """Returns the Secret's data as text by key, or None."""
        secret = self.get("secret", name)
        return secret and {key: base64.b64decode(value).decode() for key, value in secret.get("data", {}).items()}

    def apply_secret(self, name, data):
        self.apply({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data})

    def save(self, files):
        """Writes text by file name into a new directory, which lasts as long as this object."""
        directory = Path(tempfile.mkdtemp(dir=self._scratch.name))
        for name, text in files.items():
            (directory / name).write_text(text)
        return directory

    def volume(self, claim):
        """Returns the directory that holds a claim's data, for a test to lose or corrupt."""
        return Path(kubelab("volume", self.name, claim).strip())

"""The releases of etcd that the lab has images of."""

import re

from .programs import ROOT, kubelab

OLD_3_4, OLD_3_5 = "3.4.23", "3.5.30"


def _pinned(minor):
    return re.search(r"etcd/server/v3 v(\S+)", (ROOT / "tests/etcd" / minor / "go.mod").read_text())[1]


NEWEST_3_5, NEWEST_3_6, NEWEST_3_7 = map(_pinned, ("3.5", "3.6", "3.7"))
DEFAULT = NEWEST_3_6


def program_of(newest, name="etcd"):
    return f"{kubelab('path', 'etcd').strip()}/../{newest.rsplit('.', 1)[0]}/{name}"

"""The check of the CRDs and of the protocol refuses each kind of break, and lets a release grow."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CRD, PROTOCOL = "deploy/chart/crds/etcdclusters.yaml", "src/agent/protocol/agent.proto"


def check_after(copy, file, old, new, *flags, changelog=""):
    shutil.copytree(ROOT / "deploy/chart/crds", copy / "deploy/chart/crds")
    for name in (PROTOCOL, "tests/data/promises.txt"):
        (copy / name).parent.mkdir(parents=True)
        shutil.copy(ROOT / name, copy / name)
    (copy / "CHANGELOG.md").write_text((ROOT / "CHANGELOG.md").read_text() + changelog)
    text = (copy / file).read_text()
    assert old in text
    (copy / file).write_text(text.replace(old, new, 1))
    return subprocess.run(
        [sys.executable, ROOT / "tools/release/promises.py", "--root", copy, *flags], capture_output=True, text=True
    )


@pytest.mark.parametrize(
    ("file", "old", "new", "complaint"),
    [
        (CRD, " paused:", " frozen:", "no longer: has EtcdCluster.spec.paused"),
        (CRD, " nextOrdinal:", " next:", "no longer: has EtcdCluster.status.nextOrdinal"),
        (CRD, "- NodePort", "- Port", "choice NodePort"),
        (CRD, "Default: 24Gi.", "Default: 2Gi.", "default 24Gi"),
        (CRD, "maxItems: 100", "maxItems: 10", "now: limits"),
        (CRD, "self in [0, 1, 3, 5, 7]", "self in [1, 3]", "now: limits EtcdCluster.spec.replicas rule"),
        (PROTOCOL, "string mac = 2;", "string mac = 3;", "protocol.Proof string mac = 2"),
        (PROTOCOL, "string mac = 2;", "bytes mac = 2;", "protocol.Proof string mac = 2"),
        (PROTOCOL, "rpc Refresh(Empty) returns (Reply);", "", "rpc Refresh"),
    ],
)
def test_a_break_is_named(tmp_path, file, old, new, complaint):
    outcome = check_after(tmp_path, file, old, new)
    assert outcome.returncode == 1 and complaint in outcome.stderr


def test_recording_does_not_excuse_a_removal(tmp_path):
    assert check_after(tmp_path, CRD, " paused:", " frozen:", "--record").returncode == 1


@pytest.mark.parametrize(("default", "code"), [("24Gi", 0), ("4Gi", 1)])
def test_the_changelog_allows_the_break_that_it_names_and_no_other(tmp_path, default, code):
    entry = f"- Set it. <!-- breaks: no longer: has EtcdCluster.spec.hosts.pods.storage.size default {default} -->\n"
    assert check_after(tmp_path, CRD, "Default: 24Gi.", "Default: 2Gi.", changelog=entry).returncode == code


def test_a_new_field_is_no_break(tmp_path):
    assert check_after(tmp_path, PROTOCOL, "string mac = 2;", "string mac = 2; string more = 9;").returncode == 0

"""Waiting for a state. A check fails by returning something false, by asserting, or through a failed command."""

import json
import os
import select
import subprocess
import tempfile
import time
from contextlib import contextmanager

from .programs import CommandFailed, kubectl


def _attempt(check):
    try:
        result = check()
    except (AssertionError, CommandFailed, LookupError, OSError) as error:
        return None, f"{type(error).__name__}: {error}"
    return result, None if result else f"it returned {result!r}"


def _name(check, what):
    code = getattr(check, "__code__", None)
    return what or (f"the check at {os.path.basename(code.co_filename)}:{code.co_firstlineno}" if code else repr(check))


def eventually(check, what=None, timeout=120, interval=1.0):
    """Returns the check's first true result."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    while True:
        result, complaint = _attempt(check)
        if complaint is None:
            return result
        if time.monotonic() >= deadline:
            raise AssertionError(f"waited {timeout} s for {_name(check, what)}; last, {complaint}")
        time.sleep(interval)


def consistently(check, what=None, duration=10, interval=1.0):
    __tracebackhide__ = True
    start = time.monotonic()
    while True:
        _, complaint = _attempt(check)
        elapsed = time.monotonic() - start
        if complaint is not None:
            raise AssertionError(f"{_name(check, what)} did not hold after {elapsed:.0f} s: {complaint}")
        if elapsed >= duration:
            return
        time.sleep(interval)


def wait_established(*definitions):
    """kubectl fails, and does not wait, while a new CRD's conditions are still null."""
    eventually(lambda: kubectl("wait", "--for=condition=Established", *definitions), "the CRDs", interval=0.2)


def _watch_command(selection):
    return ["kubectl", "get", *selection, "--watch", "-o", 'jsonpath={@}{"\\n"}']


@contextmanager
def recording(selection):
    """Gives a list that holds, after the block, every version that the selected objects had during it."""
    versions = []
    with tempfile.TemporaryFile() as output:
        with subprocess.Popen(_watch_command(selection), stdout=output) as process:
            try:
                eventually(lambda: os.fstat(output.fileno()).st_size, "the watch to begin", interval=0.1)
                yield versions
                assert process.poll() is None, "the watch broke, so the record has a gap"
            finally:
                process.kill()
        output.seek(0)
        versions.extend(json.loads(line) for line in output if line.endswith(b"\n"))


def _versions(selection, deadline):
    """Yields each version of the selected objects until the deadline, or until the watch breaks."""
    with subprocess.Popen(_watch_command(selection), stdout=subprocess.PIPE, bufsize=0) as process:
        try:
            pending = b""
            while (left := deadline - time.monotonic()) > 0 and select.select([process.stdout], [], [], left)[0]:
                chunk = process.stdout.read(1 << 16)
                if not chunk:
                    return
                *lines, pending = (pending + chunk).split(b"\n")
                yield from map(json.loads, lines)
        finally:
            process.kill()


def watch_until(selection, check, what=None, timeout=120):
    """Returns the first version of an object that passes check(object). One kubectl serves the whole wait."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    complaint = "there was no such object"
    while time.monotonic() < deadline:
        for version in _versions(selection, deadline):
            _, complaint = _attempt(lambda version=version: check(version))
            if complaint is None:
                return version
        time.sleep(1)
    raise AssertionError(f"waited {timeout} s for {_name(check, what)}; last, {complaint}")

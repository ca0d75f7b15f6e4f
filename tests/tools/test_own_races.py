"""Of TSan's reports, only the data races that have a side inside gRPC are let through."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / "tools/lint/own_races.py"
MEMCPY = "memcpy ../../../../src/libsanitizer/tsan/tsan_interceptors.cpp:1"
VECTOR = "std::vector<int>::clear() /usr/include/c++/12/bits/stl_vector.h:2"
MESSAGE = "quorate::wire::Report::sent() const src/agent/protocol/agent.pb.h:3"
OURS = "quorate::control::Link::latest() const ../../src/agent/protocol/connection.cc:4"
GRPC = "grpc_slice_buffer_swap <null>"
GRPC_HEADER = "grpc::ProtoBufferReader::Next(void const**, int*) /usr/include/grpcpp/support/proto_buffer_reader.h:5"


def stack(title, frames):
    return f"  {title}:\n" + "".join(f"    #{depth} {frame} (test+0x1)\n" for depth, frame in enumerate(frames))


@pytest.mark.parametrize(
    ("kind", "other_side", "status"),
    [
        ("data race", [OURS], 1),
        ("data race", [MEMCPY, VECTOR, OURS], 1),
        ("data race", [MESSAGE, OURS], 1),
        ("data race", [OURS, GRPC_HEADER, GRPC], 1),
        ("data race", [MEMCPY, GRPC, OURS], 0),
        ("data race", [MESSAGE, GRPC_HEADER, OURS], 0),
        ("lock-order-inversion (potential deadlock)", [GRPC], 1),
    ],
)
def test_a_report_is_judged_by_who_touched_the_memory(tmp_path, kind, other_side, status):
    stacks = "\n".join([stack("Write", [OURS]), stack("Previous read", other_side), stack("Thread T1", [GRPC])])
    parts = ["", f"WARNING: ThreadSanitizer: {kind} (pid=1)\n{stacks}", "ThreadSanitizer: reported 1 warnings\n"]
    (tmp_path / "tsan.1").write_text("==================\n".join(parts))
    result = subprocess.run([sys.executable, SCRIPT, tmp_path], capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout.splitlines()[-1]) == (
        status,
        f"{status} of TSan's 1 reports are Quorate's.",
    )

"""Marks that run a test on further kinds of host."""

import pytest

# They share the nodes' ports and the operator's namespace, so they run one after the other.
_IN_TURN = pytest.mark.xdist_group("nodes")
_NODES = pytest.param("nodes", marks=_IN_TURN)
_NODES_IN_SOAK = pytest.param("nodes", marks=[_IN_TURN, pytest.mark.soak])
_MACHINES_IN_SOAK = pytest.param("machines", marks=pytest.mark.soak)

on_nodes = pytest.mark.parametrize("host", [_NODES])
on_machines = pytest.mark.parametrize("host", ["machines"])
on_nodes_and_machines = pytest.mark.parametrize("host", [_NODES, _MACHINES_IN_SOAK])
# Both leave the slower hosts to `make soak`.
on_every_host = pytest.mark.parametrize("host", ["pods", _NODES_IN_SOAK, _MACHINES_IN_SOAK])
on_every_host_and_always_on_nodes = pytest.mark.parametrize("host", ["pods", _NODES, _MACHINES_IN_SOAK])

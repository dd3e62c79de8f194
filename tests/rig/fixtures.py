"""Fixtures for DSH, the scripted model and MCP servers."""

import pytest

from tests.rig.dsh import Dsh
from tests.rig.model import Model
from tests.rig.servers import Servers


@pytest.fixture
def model():
    with Model() as model:
        yield model


@pytest.fixture
def dsh(home, model):
    with Dsh(home, model) as dsh:
        yield dsh
    print(dsh.output)


@pytest.fixture
def servers(tmp_path):
    with Servers(tmp_path / "servers") as servers:
        yield servers

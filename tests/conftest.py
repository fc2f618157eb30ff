import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from tests.support.server import Server
from tests.support.space import ROOT, Space

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

os.environ.update(
    {
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "NO_PROXY": "127.0.0.1",
        "WORKBENCH_DEBUG": "1",
    }
)
for variable in ("NO_COLOR", "FORCE_COLOR", "COLUMNS", "VISUAL"):
    os.environ.pop(variable, None)


@pytest.fixture
def space(tmp_path):
    """An empty folder to make a workspace in."""
    return Space(tmp_path / "space")


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture(scope="session")
def demo_template(tmp_path_factory):
    space = Space(tmp_path_factory.mktemp("template") / "demo")
    assert space.cli("demo", ".").code == 0
    return space


@pytest.fixture
def demo(demo_template, tmp_path):
    """A copy of the demo after its first run."""
    shutil.copytree(demo_template.root, tmp_path / "demo")
    return Space(tmp_path / "demo")


@pytest.fixture(scope="session")
def shared():
    """Public runs and other tools' logs, which are not part of the repository."""
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the public sample data is not beside this clone")
    return folder

"""A workspace packed for another machine: no runs, no hidden files such as .env, and so no keys."""

import io
import os
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from workbench.files import limits
from workbench.records.config import JudgeConfig
from workbench.records.manifest import FixtureState
from workbench.runner.executor import Setup
from workbench.runner.plan import Arm
from workbench.workspace.fixtures import ReadyFixture
from workbench.workspace.load_suite import load_suite
from workbench.workspace.root import load_workspace

_LEFT_BEHIND = ("__pycache__", "node_modules")


@dataclass(frozen=True)
class Shipment:
    archive: bytes
    suite: str
    agent: str
    scenarios: list[str]
    fixtures: dict[str, tuple[str | None, FixtureState]]
    judge: JudgeConfig | None

    def unpack(self, folder: Path) -> Setup:
        with tarfile.open(fileobj=io.BytesIO(self.archive)) as archive:
            archive.extractall(folder, filter="data")
        workspace = load_workspace(folder)
        suite = load_suite(workspace.suite_folder(self.suite))
        fixtures = {
            name: ReadyFixture(folder / at if at else None, state)
            for name, (at, state) in self.fixtures.items()
        }
        scenarios = [suite.scenarios[name] for name in self.scenarios]
        return Setup(Arm(self.agent, workspace, suite), suite, scenarios, fixtures, self.judge)


def pack(setup: Setup) -> Shipment:
    workspace = setup.arm.home
    files = {str(path.relative_to(workspace.root)): path for path in _files(workspace.root, workspace.runs)}
    fixtures: dict[str, tuple[str | None, FixtureState]] = {}
    for number, (name, fixture) in enumerate(setup.fixtures.items()):
        at = None
        if fixture.path:
            at = os.path.relpath(fixture.path, workspace.root)
            if at not in files:
                at = f".workbench/shipped/{number}/{fixture.path.name}"
                files[at] = fixture.path
        fixtures[name] = at, fixture.state
    limits.check_size(workspace.root, sum(path.stat().st_size for path in files.values()), limits.FILE_BYTES)
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1, dereference=True) as archive:
        for name, path in files.items():
            archive.add(path, name)
    scenarios = [scenario.id for scenario in setup.scenarios]
    return Shipment(packed.getvalue(), setup.suite.name, setup.arm.agent, scenarios, fixtures, setup.judge)


def _files(folder: Path, runs: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name.startswith(".") or path.name in _LEFT_BEHIND or path.suffix == ".env" or path == runs:
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not (path / "pyvenv.cfg").exists():
            yield from _files(path, runs)

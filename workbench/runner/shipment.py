"""A workspace packed for another machine: no runs, no hidden files such as .env, and so no keys."""

import io
import os
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.files import limits
from workbench.records.config import JudgeConfig
from workbench.records.manifest import FixtureState
from workbench.runner.arm import Arm, ArmPlan
from workbench.workspace.fixtures import ReadyFixture
from workbench.workspace.folders import CACHE_FOLDER
from workbench.workspace.load_suite import load_suite
from workbench.workspace.root import load_workspace

_LEFT_BEHIND = ("__pycache__", "node_modules")
_MEANS_NOTHING_TO_TESTS = (".git*", ".DS_Store", ".*_cache", ".hypothesis", ".venv")


@dataclass(frozen=True, kw_only=True)
class Shipment:
    """An arm's plan in a form that can be sent to a worker."""

    archive: bytes
    suite: str
    agent: str
    asked_model: str | None
    scenarios: list[str]
    fixture_states: dict[str, FixtureState]
    fixture_paths: dict[str, str]
    """Where in the archive each fixture is. One that is only a seed has no entry."""
    judge: JudgeConfig | None
    writable_archive: bytes | None = None
    """The writable fixtures, with their links and modes, so that an end state fits them on any machine."""

    def unpack(self, folder: Path) -> ArmPlan:
        with tarfile.open(fileobj=io.BytesIO(self.archive)) as archive:
            archive.extractall(folder, filter="data")
        if self.writable_archive:
            with tarfile.open(fileobj=io.BytesIO(self.writable_archive)) as archive:
                archive.extractall(folder, filter=_with_mode)
        workspace = load_workspace(folder)
        suite = load_suite(workspace.suite_folder(self.suite))
        paths = {name: folder / path for name, path in self.fixture_paths.items()}
        return ArmPlan(
            arm=Arm.of(self.agent, workspace, suite, self.asked_model),
            suite=suite,
            scenarios=[suite.scenarios[name] for name in self.scenarios],
            fixtures={
                name: ReadyFixture(paths.get(name), state) for name, state in self.fixture_states.items()
            },
            judge=self.judge,
        )


def pack(plan: ArmPlan) -> Shipment:
    _check_tests_are_whole(plan)
    workspace = plan.arm.workspace
    files = {str(path.relative_to(workspace.root)): path for path in _files(workspace.root, workspace.runs)}
    fixture_paths = {}
    writable = {}
    for number, (name, fixture) in enumerate(plan.fixtures.items()):
        if not fixture.path:
            continue
        in_archive = os.path.relpath(fixture.path, workspace.root)
        apart = f"{CACHE_FOLDER}/shipped/{number}/{Path(os.path.normpath(fixture.path)).name}"
        if plan.suite.settings.fixtures[name].writable:
            in_archive = apart
            writable[in_archive] = fixture.path
        elif in_archive not in files:
            in_archive = apart
            files[in_archive] = fixture.path
        fixture_paths[name] = in_archive
    limits.check_size(workspace.root, sum(path.stat().st_size for path in files.values()), limits.FILE_BYTES)
    return Shipment(
        archive=_archive(files),
        suite=plan.suite.name,
        agent=plan.arm.agent,
        asked_model=plan.arm.asked_model,
        scenarios=[scenario.id for scenario in plan.scenarios],
        fixture_states={name: fixture.state for name, fixture in plan.fixtures.items()},
        fixture_paths=fixture_paths,
        judge=plan.judge,
        writable_archive=_archive_as_copied(writable),
    )


def _check_tests_are_whole(plan: ArmPlan) -> None:
    """Without a hidden file of theirs, tests would give other grades on a worker than here."""
    commands = plan.suite.command_files
    named = {path for each in plan.scenarios if each.id in commands for path in commands[each.id].named}
    for path in sorted(named):
        for file in [path, *sorted(path.rglob(".*"))]:
            within = file.relative_to(plan.suite.root)
            if any(part in _LEFT_BEHIND or _means_nothing(part) for part in within.parts):
                continue
            if any(part.startswith(".") for part in within.parts):
                raise WorkbenchError(
                    f"{within} is among a command's tests, and hidden files are not shipped to workers. "
                    "Rename or move it, or run without --dask."
                )


def _means_nothing(name: str) -> bool:
    return any(fnmatch(name, pattern) for pattern in _MEANS_NOTHING_TO_TESTS)


def _archive_as_copied(fixtures: dict[str, Path]) -> bytes | None:
    if not fixtures:
        return None
    from workbench.state.copies import fresh_copy

    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
        for name, path in fixtures.items():
            with fresh_copy(path) as copy:
                archive.add(copy.parent, Path(name).parent)  # A database's journal lies beside it.
    return packed.getvalue()


def _with_mode(member: tarfile.TarInfo, folder: str) -> tarfile.TarInfo:
    """Nothing is written outside the folder, though a link may point there."""
    checked = tarfile.tar_filter(member, folder)
    return checked.replace(mode=member.mode & 0o777, uid=os.getuid(), gid=os.getgid(), uname="", gname="")


def _archive(files: dict[str, Path]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1, dereference=True) as archive:
        for name, path in files.items():
            archive.add(path, name)
    return packed.getvalue()


def _files(folder: Path, runs: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name.startswith(".") or path.name in _LEFT_BEHIND or path.suffix == ".env" or path == runs:
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not (path / "pyvenv.cfg").exists():
            yield from _files(path, runs)

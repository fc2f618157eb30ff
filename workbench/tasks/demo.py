"""The demo: a copy of the bundled workspace, its baselines, and candidates that regress."""

import shutil
import time
from contextlib import suppress
from importlib import resources
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.runner.plan import RunRequest
from workbench.store.writer import prepare_runs_folder
from workbench.system.git import git
from workbench.tasks.background import BackgroundRun
from workbench.tasks.choosing import choose_runs
from workbench.tasks.pinning import pin_run
from workbench.tasks.run_report import ChosenRuns, RunReport
from workbench.tasks.running import run_and_compare
from workbench.workspace.folders import CONFIG_FILE, RUNS_FOLDER
from workbench.workspace.root import SUITES_FOLDER, Workspace, load_workspace

_DEMO_FILE = ".workbench-demo"
_TRAVEL_BASELINE = RunRequest(suite="travel", agent="travel")
_SUPPORT_BASELINE = RunRequest(suite="support", agent="support")
SUPPORT_CANDIDATE = RunRequest(suite="support", agent="support-hasty")
_BASELINE = RunRequest(suite="warehouse", agent="baseline")
_CANDIDATE = RunRequest(suite="warehouse", agent="cheaper")
_WATCHABLE = {"SIMULATED_PACE": "0.8"}


def prepare_demo(folder: Path) -> Workspace:
    """Copy the bundled workspace unless it is there already, then make every run but the last."""
    if not (folder / _DEMO_FILE).exists():
        _copy_demo(folder)
    workspace = load_workspace(folder.resolve())
    _run_and_pin(workspace, _TRAVEL_BASELINE)
    if has_support(workspace):
        _run_and_pin(workspace, _SUPPORT_BASELINE)
        run_and_compare(workspace, SUPPORT_CANDIDATE)
    _run_and_pin(workspace, _BASELINE)
    return workspace


def has_support(workspace: Workspace) -> bool:
    """False in a folder that the first release made, where the demo must still run again."""
    return SUPPORT_CANDIDATE.agent in workspace.config.agents


def run_demo_candidate(workspace: Workspace) -> RunReport:
    return run_and_compare(workspace, _CANDIDATE)


def start_demo_candidate(workspace: Workspace) -> ChosenRuns:
    """Returns as soon as the run exists; it goes on at a pace that can be watched."""
    background = BackgroundRun.start(workspace, _CANDIDATE.suite, _CANDIDATE.agent, environment=_WATCHABLE)
    while not (background.run_id() or background.has_ended):
        time.sleep(0.05)
    run_id = background.run_id()
    if run_id is None:
        raise WorkbenchError(background.failure() or "The demo's candidate did not start.")
    return choose_runs(workspace, run_id)


def _run_and_pin(workspace: Workspace, request: RunRequest) -> None:
    pin_run(workspace, run_and_compare(workspace, request).run)


def _copy_demo(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise WorkbenchError(
            f"{folder} holds other files, so the demo will not write there. Name an empty folder."
        )
    # In a clone, `bundled` holds links to the files at the top level. A build puts the files in their place.
    with resources.as_file(resources.files("workbench") / "bundled") as bundled:
        left_out = shutil.ignore_patterns("__pycache__", "labels.jsonl")
        shutil.copytree(bundled / SUITES_FOLDER, folder / SUITES_FOLDER, ignore=left_out)
        shutil.copyfile(bundled / CONFIG_FILE, folder / CONFIG_FILE)
    prepare_runs_folder(folder / RUNS_FOLDER)
    (folder / _DEMO_FILE).write_text(
        "`workbench demo` made this folder, and adds runs to it when run again.\n"
    )
    with suppress(WorkbenchError):  # Without git the demo still works; its runs just have no SHA.
        _start_repository(folder)


def _start_repository(folder: Path) -> None:
    git(folder, "init", "--quiet", "--initial-branch=main")
    for setting, fallback in (("user.name", "Demo"), ("user.email", "demo@example.invalid")):
        try:
            git(folder, "config", setting)
        except WorkbenchError:
            git(folder, "config", setting, fallback)
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--no-gpg-sign", "--message", "Start the demo workspace")

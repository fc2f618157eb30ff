"""New workspaces: the starter, and the demo."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.runner.plan import RunRequest
from workbench.store.writer import prepare_runs_folder
from workbench.system.git import git
from workbench.tasks.background import BackgroundRun
from workbench.tasks.pinning import pin_run
from workbench.tasks.run_report import ChosenRuns, RunReport, choose_runs
from workbench.tasks.running import run_and_compare
from workbench.workspace.root import CONFIG_FILE, Workspace, load_workspace

_PACKAGE = Path(__file__).parents[1]
_DEMO_MARK = ".workbench-demo"
_WATCHABLE = {"SIMULATED_PACE": "0.8"}


def create_starter(folder: Path) -> list[Path]:
    source = _PACKAGE / "starter"
    files = {
        folder / path.relative_to(source): path
        for path in sorted(source.rglob("*"))
        if path.suffix in (".toml", ".txt")
    }
    # The starter's Python is kept as text, so that it is no part of this package.
    files = {
        target.with_suffix("") if target.suffix == ".txt" else target: path for target, path in files.items()
    }
    for target in files:
        if target.exists():
            raise WorkbenchError(f"{target} exists already, so nothing was written. Name another folder.")
    for target, path in files.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target)
    prepare_runs_folder(folder / "runs")
    return list(files)


def prepare_demo(folder: Path) -> Workspace:
    """Copy the bundled workspace unless it is there already, then run and pin its baselines."""
    if not (folder / _DEMO_MARK).exists():
        _copy_demo(folder)
    workspace = load_workspace(folder.resolve())
    for suite, agent in (("travel", "travel"), ("warehouse", "baseline")):
        pin_run(workspace, run_and_compare(workspace, RunRequest(suite, agent)).run)
    return workspace


def run_demo_candidate(workspace: Workspace) -> RunReport:
    return run_and_compare(workspace, RunRequest("warehouse", "cheaper"))


def start_demo_candidate(workspace: Workspace) -> ChosenRuns:
    """Returns as soon as the run exists; it goes on at a pace that can be watched."""
    background = BackgroundRun.start(workspace, "warehouse", "cheaper", environment=_WATCHABLE)
    while not (background.new_run() or background.has_ended):
        time.sleep(0.05)
    if (run_id := background.new_run()) is None:
        raise WorkbenchError(background.failure() or "The demo's candidate did not start.")
    return choose_runs(workspace, run_id)


def _copy_demo(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise WorkbenchError(
            f"{folder} holds other files, so the demo will not write there. Name an empty folder."
        )
    source = _PACKAGE / "bundled" if (_PACKAGE / "bundled" / CONFIG_FILE).exists() else _PACKAGE.parent
    shutil.copytree(
        source / "suites", folder / "suites", ignore=shutil.ignore_patterns("__pycache__", "labels.jsonl")
    )
    shutil.copyfile(source / CONFIG_FILE, folder / CONFIG_FILE)
    prepare_runs_folder(folder / "runs")
    (folder / _DEMO_MARK).write_text(
        "`workbench demo` made this folder, and adds runs to it when run again.\n"
    )
    with suppress(WorkbenchError):  # Without git the demo still works; its runs just have no SHA.
        git(folder, "init", "--quiet", "--initial-branch=main")
        for setting, value in (("user.name", "Demo"), ("user.email", "demo@example.invalid")):
            try:
                git(folder, "config", setting)
            except WorkbenchError:
                git(folder, "config", setting, value)
        git(folder, "add", "--all")
        git(folder, "commit", "--quiet", "--no-gpg-sign", "--message", "Start the demo workspace")

"""The runs and rubrics that labelling, calibration and review look at."""

from collections.abc import Sequence
from pathlib import Path

from workbench.errors import WorkbenchError, suggest
from workbench.records.run import Run
from workbench.store.catalog import Catalog, ListedRun
from workbench.store.home import suite_chosen_for
from workbench.store.pins import pinned_ids, read_pins
from workbench.store.reader import load_run
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite


def pinned_and_newest(workspace: Workspace, suite: Suite) -> list[Run]:
    """The pinned runs first, then the newest other one. With no pin, the two newest, oldest first."""
    listed = [run for run in Catalog(workspace.runs).list().of_suite(suite.name) if run.state != "live"]
    pinned = pinned_ids(read_pins(workspace.runs))
    chosen = [run for run in listed if run.id in pinned]
    others = [run for run in listed if run.id not in pinned]
    wanted = 1 if chosen else 2
    chosen.extend(reversed(others[:wanted]))
    return [load_run(run.folder) for run in chosen]


def graded_besides(folders: Sequence[Path], runs: Sequence[Run], suite: Suite) -> list[Run]:
    """The runs in those folders that the suite has graded, as they are by now, and that are not in `runs`."""
    known = {run.id for run in runs}
    others = [load_run(folder) for folder in dict.fromkeys(folders) if folder.name not in known]
    return [run for run in others if run.grading.suite == suite.name]


def runs_of(workspace: Workspace, suite: Suite) -> list[ListedRun]:
    """Those that ran the suite, were graded by it, or were given to it as imports. Newest first."""
    return [
        run
        for run in Catalog(workspace.runs).list().runs
        if suite.name in (run.summary.graded_by, run.manifest.suite, suite_chosen_for(run.folder))
    ]


def chosen_rubrics(suite: Suite, name: str | None) -> list[str]:
    """The one that is named, or else all of the suite's."""
    if name is None:
        return list(suite.rubrics)
    if name not in suite.rubrics:
        raise WorkbenchError(f"{suite.folder} has no rubric '{name}'. {suggest(name, suite.rubrics)}")
    return [name]

"""Making a run the baseline."""

from collections.abc import Iterator
from dataclasses import dataclass

from workbench.compare.broken import crashed, wrote_to_a_fixture
from workbench.compare.run_notes import filter_note
from workbench.compare.unscored import unscored
from workbench.errors import WorkbenchError
from workbench.records.run import Run
from workbench.store.layout import stored_folder
from workbench.store.pins import pin_key, set_pin
from workbench.workspace.root import Workspace


@dataclass(frozen=True)
class Pinned:
    message: str
    """What was done."""
    warnings: list[str]
    """Why the run may make a poor baseline."""


def pin_run(workspace: Workspace, run: Run) -> Pinned:
    if stored_folder(run).parent.resolve() != workspace.runs.resolve():
        raise WorkbenchError(f"{run.folder} is not in {workspace.runs}. Move it there first.")
    for reason in unscored(run):
        raise WorkbenchError(f"{run.id} has no scores, so it cannot be a baseline yet. {reason.remedy}")
    if run.state == "live" or not run.counts.graded:
        why = "is still running" if run.state == "live" else "has no graded trial"
        raise WorkbenchError(f"{run.id} {why}, so it cannot be a baseline yet. Pin it once it is graded.")
    replaced = set_pin(workspace.runs, run)
    suite, model = pin_key(run.manifest)
    message = f"Pinned {run.id} as the baseline of {suite} for {model}."
    if replaced and replaced.run != run.id:
        message += f" It replaces {replaced.run}."
    return Pinned(message, list(_warnings(run)))


def _warnings(run: Run) -> Iterator[str]:
    graded = run.counts.graded
    if graded < run.planned:
        yield f"Only {graded} of its {run.planned} trials are graded, which can refuse comparisons."
    for note in filter_note(run):
        yield f"{note} Comparisons with it can be refused as partial."
    for reason in [*crashed(run), *wrote_to_a_fixture(run)]:
        yield f"{reason.text} Comparisons with it are refused."
    if run.manifest.git_dirty:
        yield "It ran on uncommitted changes, so its git SHA does not say what was run."

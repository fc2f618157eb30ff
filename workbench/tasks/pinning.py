"""Making a run the baseline."""

from collections.abc import Iterator
from dataclasses import dataclass

from workbench.compare.baseline import Baselines
from workbench.compare.broken import crashed, wrote_to_a_fixture
from workbench.compare.first_pin import added_up_notes
from workbench.compare.options import CompareOptions
from workbench.compare.run_notes import filter_note
from workbench.compare.unscored import unscored
from workbench.errors import WorkbenchError
from workbench.records.run import Run
from workbench.store.layout import stored_folder
from workbench.store.pins import pin_key, set_pin
from workbench.tasks.choosing import open_baseline, with_baseline
from workbench.tasks.open_run import OpenRun
from workbench.tasks.run_report import RunReport
from workbench.workspace.root import Workspace


@dataclass(frozen=True)
class Pinned:
    message: str
    """What was done."""
    warnings: list[str]
    """Why the run may make a poor baseline."""


def pin_run(workspace: Workspace, run: Run) -> Pinned:
    _check_can_be_pinned(workspace, run)
    replaced = set_pin(workspace.runs, run)
    suite, model = pin_key(run.manifest)
    message = f"Pinned {run.id} as the baseline of {suite} for {model}."
    if replaced and replaced.run != run.id:
        message += f" It replaces {replaced.run}."
    return Pinned(message, list(_warnings(workspace, run)))


def pin_consequences(workspace: Workspace, run: Run) -> list[str]:
    """What a person should know before pinning. Raises WorkbenchError as `pin_run` would."""
    _check_can_be_pinned(workspace, run)
    suite, model = pin_key(run.manifest)
    said = [f"Runs of {suite} with {model} will be compared with it."]
    choice = Baselines(workspace.runs).of_suite(suite, model)
    if choice.folder and choice.folder.name == run.id:
        said.append("It is their baseline already.")
    elif opened := open_baseline(choice):
        said += _what_it_hides(with_baseline(workspace, OpenRun(run), opened).report(), opened.run)
    elif choice.is_fault:
        said.append(choice.note)
    return [*said, *_warnings(workspace, run)]


def _what_it_hides(report: RunReport, pinned: Run) -> Iterator[str]:
    yield f"It replaces {pinned.name} ({pinned.id}) as their baseline."
    if report.comparison and report.comparison.verdict == "regression" and report.estimate:
        loss = -report.estimate.delta
        yield f"It is a REGRESSION of {loss:.1f} points against {pinned.name}, and pinning it hides that."
    else:
        yield f"A regression against {pinned.name} would be hidden from then on."


def _check_can_be_pinned(workspace: Workspace, run: Run) -> None:
    if stored_folder(run).parent.resolve() != workspace.runs.resolve():
        raise WorkbenchError(f"{run.folder} is not in {workspace.runs}. Move it there first.")
    for reason in unscored(run):
        raise WorkbenchError(f"{run.id} has no scores, so it cannot be a baseline yet. {reason.remedy}")
    if run.state == "live" or not run.counts.graded:
        why = "is still running" if run.state == "live" else "has no graded trial"
        raise WorkbenchError(f"{run.id} {why}, so it cannot be a baseline yet. Pin it once it is graded.")


def _warnings(workspace: Workspace, run: Run) -> Iterator[str]:
    yield from added_up_notes(
        workspace.runs, run, None, CompareOptions().settled(workspace.config, run.manifest)
    )
    rounds = run.manifest.rounds
    if rounds and rounds.saved:
        yield (
            f"It stopped after {rounds.run} of {rounds.planned} trials, partly by luck, so it is a noisy "
            "baseline. A fresh run of every trial is a better one."
        )
    graded = run.counts.graded
    if graded < run.planned:
        yield f"Only {graded} of its {run.planned} trials are graded, which can refuse comparisons."
    for note in filter_note(run):
        yield f"{note} Comparisons with it can be refused as partial."
    for reason in [*crashed(run), *wrote_to_a_fixture(run)]:
        yield f"{reason.text} Comparisons with it are refused."
    if run.manifest.git_dirty:
        yield "It ran on uncommitted changes, so its git SHA does not say what was run."

"""A suite's runs over time: each against the baseline that it had then, and against the first pin."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from workbench.compare.baseline import Baselines
from workbench.compare.first_pin import PastPin, PinHistory
from workbench.compare.mismatch import mismatches
from workbench.errors import WorkbenchError, suggest
from workbench.records.manifest import Manifest
from workbench.records.run import Run
from workbench.stats.estimate import Estimate
from workbench.store.catalog import Catalog, ListedRun
from workbench.store.pins import pin_key, pinned_ids
from workbench.system.loop import Progress, no_progress, run_to_end
from workbench.tasks.open_run import OpenRun, open_folder
from workbench.tasks.run_report import RunReport
from workbench.tasks.standing import Standing, report_against
from workbench.workspace.root import Workspace

__all__ = ["History", "HistoryEntry", "SinceFirstPin", "history_to_end", "suite_history", "suite_key"]


@dataclass(frozen=True)
class SinceFirstPin:
    pin: Manifest
    verdict: str
    estimate: Estimate


@dataclass(frozen=True)
class HistoryEntry:
    run: ListedRun
    baseline: Manifest | None
    standing: Standing
    is_pinned: bool
    pinned_at: list[str]
    since_first_pin: SinceFirstPin | None = None
    changed: str = ""
    """In a few words, why it cannot be compared with the run before it."""


@dataclass(frozen=True)
class History:
    suite: str
    entries: list[HistoryEntry]
    """Oldest first."""
    left_out: int
    problems: list[str]

    @property
    def added_up(self) -> HistoryEntry | None:
        """Where the suite stands against its first pin: by the newest run that passed its own baseline.

        If only a pin has regressed, by that pin, since every later run is measured against it.
        """
        measured = [entry for entry in self.entries if entry.since_first_pin]
        passing = [entry for entry in measured if entry.is_pinned or entry.standing.verdict != "regression"]
        if not passing:
            return None
        for entry in reversed(passing):
            if _has_regressed(entry) and (entry.is_pinned or entry is passing[-1]):
                return entry
        return passing[-1]


def suite_key(run: ListedRun) -> str:
    return pin_key(run.manifest)[0]


async def suite_history(
    workspace: Workspace, suite: str | None, last: int | None = None, progress: Progress = no_progress
) -> History:
    """`suite` may be None where the runs are of only one."""
    listing = Catalog(workspace.runs).list()
    suite = _known_suite(workspace, suite, listing.runs)
    of_suite = [run for run in reversed(listing.runs) if suite_key(run) == suite]
    # A baseline's arm is a part of the run that it ran beside.
    arms = {run.manifest.paired_with for run in of_suite}
    reader = _Reader(workspace, suite, of_suite)
    pins = {pin.manifest.id for pin in reader.pins.pins}
    runs = [run for run in of_suite if run.id not in arms or run.id in pins]
    shown = runs[-last:] if last else runs
    entries = []
    for done, run in enumerate(shown):
        progress(done, len(shown))
        entries.append(reader.entry(run))
        await asyncio.sleep(0)  # So that it can be cancelled.
    problems = listing.problems + [entry.standing.problem for entry in entries if entry.standing.problem]
    return History(suite, entries, left_out=len(runs) - len(shown), problems=list(dict.fromkeys(problems)))


def history_to_end(workspace: Workspace, suite: str | None, last: int | None, progress: Progress) -> History:
    return run_to_end(suite_history(workspace, suite, last, progress))


def _known_suite(workspace: Workspace, suite: str | None, runs: Sequence[ListedRun]) -> str:
    known = {suite_key(run) for run in runs}
    if suite is None and len(known) == 1:
        return next(iter(known))
    if suite is None:
        raise WorkbenchError(f"Name the suite. {suggest('', known)}")
    if suite not in known and suite not in workspace.suite_names():
        raise WorkbenchError(f"No run in {workspace.runs} is of the suite {suite}. {suggest(suite, known)}")
    return suite


def _has_regressed(entry: HistoryEntry) -> bool:
    return entry.since_first_pin is not None and entry.since_first_pin.verdict == "regression"


class _Reader:
    """Reads a suite's runs in order, keeping only the last baseline and the last run in memory."""

    def __init__(self, workspace: Workspace, suite: str, runs: Sequence[ListedRun]) -> None:
        self._workspace = workspace
        self._baselines = Baselines(workspace.runs)
        self._pinned = (
            set() if isinstance(self._baselines.pins, WorkbenchError) else pinned_ids(self._baselines.pins)
        )
        self.pins = PinHistory(workspace.runs, suite, [run.manifest for run in runs])
        self._baseline: OpenRun | None = None
        self._previous: Run | None = None

    def entry(self, run: ListedRun) -> HistoryEntry:
        times = next((pin.times for pin in self.pins.pins if pin.manifest.id == run.id), [])
        is_pinned = run.id in self._pinned
        try:
            report = report_against(
                self._workspace, run.folder, self._baseline_then(run, was_pinned=bool(times))
            )
        except (WorkbenchError, OSError) as error:
            return HistoryEntry(run, None, Standing.unreadable(error), is_pinned, times)
        changes = mismatches(report.run, self._previous) if self._previous else []
        self._previous = report.run
        standing = Standing.of(report)
        if self._lost_its_baseline(run):
            standing = replace(standing, refusal="its baseline is not stored")
        return HistoryEntry(
            run,
            baseline=report.baseline.manifest if report.baseline else None,
            standing=standing,
            is_pinned=is_pinned,
            pinned_at=times,
            since_first_pin=self._since_first_pin(report),
            changed=changes[0].short if changes else "",
        )

    def _baseline_then(self, run: ListedRun, *, was_pinned: bool) -> OpenRun | None:
        """The one that it ran against. For a run that had none, such as an import, the last pin before it."""
        manifest = run.manifest
        if run.summary.counts.unscored or self._lost_its_baseline(run):
            return None
        run_id = manifest.baseline or self._pin_before(manifest)
        present = self._baselines.of_run(manifest, run.folder)
        if run_id is None and present.folder and not was_pinned:
            run_id = present.folder.name
        if run_id is None:
            return None
        grading = present.grading if present.folder and present.folder.name == run_id else None
        kept = self._baseline.run if self._baseline else None
        if kept is None or kept.id != run_id or grading not in (None, kept.grading_id):
            self._baseline = open_folder(self._workspace.runs / run_id, grading)
        return self._baseline

    def _lost_its_baseline(self, run: ListedRun) -> bool:
        """No other run may stand in for it, or a past regression could read as a gain."""
        baseline = run.manifest.baseline
        return baseline is not None and not (self._workspace.runs / baseline).is_dir()

    def _pin_before(self, manifest: Manifest) -> str | None:
        def closeness(pin: PastPin) -> tuple[bool, str]:
            return pin_key(pin.manifest) == pin_key(manifest), pin.manifest.created

        earlier = [pin for pin in self.pins.pins if pin.manifest.created < manifest.created]
        return max(earlier, key=closeness).manifest.id if earlier else None

    def _since_first_pin(self, report: RunReport) -> SinceFirstPin | None:
        if report.is_live or not (report.baseline or report.run.manifest.baseline):
            return None
        first = self.pins.against_the_first(report.run, report.baseline, report.chosen_runs.options)
        if first is None or first.estimate is None:
            return None
        return SinceFirstPin(first.baseline.manifest, first.verdict, replace(first.estimate, draws=None))

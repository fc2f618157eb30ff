"""What one row can say of a run against its baseline, and working that out for a long list of runs."""

import time
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from workbench.compare.profile import cost_of_a_trial
from workbench.errors import WorkbenchError, explain
from workbench.stats.estimate import Estimate
from workbench.tasks.choosing import with_baseline
from workbench.tasks.listing import ListedRun, RunEntry
from workbench.tasks.open_run import OpenRun, open_folder
from workbench.tasks.run_report import ChosenRuns, Outcome, RunReport
from workbench.workspace.root import Workspace

__all__ = ["Standing", "Standings", "report_against"]


@dataclass(frozen=True)
class Standing:
    """It holds no run, so a thousand of them fit in memory."""

    outcome: Outcome
    verdict: str | None = None
    estimate: Estimate | None = None
    margin: float | None = None
    refusal: str = ""
    """In a few words."""
    cost: float | None = None
    """The agent's, for one trial."""
    problem: str = ""
    """Why it could not be read."""

    @classmethod
    def of(cls, report: RunReport) -> "Standing":
        comparison = report.comparison
        standing = cls(report.outcome, cost=cost_of_a_trial(report.run))
        if comparison is None:
            return standing
        if comparison.reasons:
            return replace(standing, verdict=comparison.verdict, refusal=comparison.reasons[0].short)
        if comparison.estimate is None or not comparison.is_final:
            return replace(standing, verdict=comparison.verdict)
        estimate = replace(comparison.estimate, draws=None)
        return replace(
            standing, verdict=comparison.verdict, estimate=estimate, margin=comparison.options.margin
        )

    @classmethod
    def unreadable(cls, error: Exception) -> "Standing":
        return cls("refused", refusal="unreadable", problem=explain(error))


def report_against(workspace: Workspace, folder: Path, baseline: OpenRun | None) -> RunReport:
    candidate = open_folder(folder)
    if baseline is None:
        return ChosenRuns(workspace, candidate, baseline=None).report(watching=True)
    return with_baseline(workspace, candidate, baseline).report(watching=True)


class Standings:
    """Works out the standings of listed runs a few at a time, and remembers each until its runs change."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._known: dict[str, tuple[Hashable, Standing]] = {}
        self._baseline: tuple[Hashable, OpenRun] | None = None

    def of(self, entry: RunEntry) -> Standing | None:
        """None until it has been worked out."""
        version, standing = self._known.get(entry.run.id, (None, None))
        return standing if version == _version(entry) else None

    def fill(self, entries: Iterable[RunEntry], seconds: float) -> bool:
        """In order, for about that long. Returns whether it worked any out."""
        deadline = time.monotonic() + seconds
        has_filled = False
        for entry in entries:
            if self.of(entry):
                continue
            self._known[entry.run.id] = (_version(entry), self._work_out(entry))
            has_filled = True
            if time.monotonic() > deadline:
                break
        if not has_filled:
            self._baseline = None
        return has_filled

    def _work_out(self, entry: RunEntry) -> Standing:
        try:
            return Standing.of(report_against(self._workspace, entry.run.folder, self._open_baseline(entry)))
        except (WorkbenchError, OSError) as error:
            return Standing.unreadable(error)

    def _open_baseline(self, entry: RunEntry) -> OpenRun | None:
        """The last one is kept, since neighbours in the list share it."""
        if entry.baseline is None:
            return None
        version = (_version_of(entry.baseline), entry.baseline_grading)
        if self._baseline is None or self._baseline[0] != version:
            self._baseline = (version, open_folder(entry.baseline.folder, entry.baseline_grading))
        return self._baseline[1]


def _version(entry: RunEntry) -> Hashable:
    baseline = _version_of(entry.baseline) if entry.baseline else None
    return _version_of(entry.run), baseline, entry.baseline_grading


def _version_of(run: ListedRun) -> Hashable:
    """A live run has no verdict to keep up with, so it is read again only each time that it has doubled."""
    progress = run.summary.counts.landed.bit_length() if run.state == "live" else run.summary
    return run.id, run.grading_id, run.state, progress

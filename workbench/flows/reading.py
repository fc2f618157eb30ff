"""A run with its comparator, or with the line that says it has none."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from shlex import quote

from workbench.compare.comparison import CompareOptions, Comparison
from workbench.compare.pairing import Pairing
from workbench.compare.power import Power, plan_power
from workbench.compare.profile import Profile, profile_of
from workbench.compare.refusal import coverage_remedy, ungraded_guardrails
from workbench.errors import WorkbenchError, listed, suggest
from workbench.flows.sources import Source, choices, open_source, open_sources
from workbench.importers.base import ImportOptions
from workbench.records.config import DEFAULT_COVERAGE
from workbench.records.run import Run, covers
from workbench.records.suite import clean_id
from workbench.store.pins import find_pin, open_pin, pin_key, read_pins
from workbench.store.reader import RunReader
from workbench.suite.workspace import Workspace


@dataclass
class Matchup:
    workspace: Workspace | None
    candidate: Source
    baseline: Source | None
    note: str = ""
    """How the baseline was chosen, or why there is none."""
    pinned: bool = False
    options: CompareOptions = field(default_factory=CompareOptions)

    def poll(self) -> bool:
        changed = [source.poll() for source in (self.candidate, self.baseline) if source]
        return any(changed)

    def read(self, watching: bool = False, earlier: "Reading | None" = None) -> "Reading":
        return Reading(self, watching, earlier.pairing if earlier and earlier.has_deltas else None)


class Reading:
    def __init__(self, matchup: Matchup, watching: bool, earlier: Pairing | None) -> None:
        self.matchup = matchup
        self.run: Run = matchup.candidate.run
        self.baseline: Run | None = matchup.baseline.run if matchup.baseline else None
        self.counts, self.state = self.run.counts, self.run.state
        self.comparison = (
            Comparison(self.run, self.baseline, matchup.options, watching, earlier) if self.baseline else None
        )
        # After a refusal no delta may show, so the run is read as if it stood alone.
        self.has_deltas = self.comparison is not None and not self.comparison.reasons
        self.pairing = (
            self.comparison.pairing if self.comparison and self.has_deltas else Pairing(self.run, None)
        )
        self.alarms = (self.comparison.pairing if self.comparison else self.pairing).alarms

    @property
    def is_live(self) -> bool:
        return self.state == "live" or (self.baseline is not None and self.baseline.state == "live")

    @cached_property
    def too_little_graded(self) -> str | None:
        """For a run alone; a comparison has its own refusals."""
        options, planned = self.matchup.options, self.run.planned
        if self.comparison or (options.allow_partial and self.counts.graded):
            return None
        if not self.counts.graded or not covers(self.counts.graded, planned, options.min_coverage):
            problem = (
                f"Only {self.counts.graded:,} of {planned:,} trials are graded, "
                f"and {options.min_coverage:.0%} are needed"
            )
        elif ungraded := ungraded_guardrails(self.pairing):
            problem = f"No trial is graded of the guardrail {listed(ungraded)}"
        else:
            return None
        return f"{problem}. {coverage_remedy(self.run)}."

    @property
    def exit_code(self) -> int:
        verdict = self.comparison.verdict if self.comparison else None
        if self.alarms or verdict == "regression":
            return 1
        return 2 if verdict == "refused" or self.too_little_graded else 0

    @property
    def comparison_exit_code(self) -> int:
        """For a caller that asked for a comparison, to whom having no baseline is a refusal."""
        return self.exit_code or (0 if self.comparison else 2)

    def power(self, effect: float) -> Power:
        return plan_power(
            self.run, self.baseline if self.has_deltas else None, effect, self.matchup.options.method
        )

    def scenario_named(self, name: str) -> str:
        known = {*self.run.results, *(self.baseline.results if self.baseline else ())}
        if clean_id(name) not in known:
            raise WorkbenchError(f"{self.run.name} has no scenario '{name}'. {suggest(name, known)}")
        return clean_id(name)

    @cached_property
    def profile(self) -> Profile:
        return profile_of(self.run)

    @cached_property
    def baseline_profile(self) -> Profile | None:
        return profile_of(self.baseline) if self.baseline and self.has_deltas else None

    @property
    def simulated(self) -> str:
        runs = [run for run in (self.run, self.baseline) if run]
        agent, judge = any(r.manifest.simulated for r in runs), any(r.grading.judge_simulated for r in runs)
        return " and ".join(["agent"] * agent + ["judge"] * judge)

    @cached_property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(self._notes()))

    def _notes(self) -> Iterator[str]:
        if self.comparison:
            yield from self.comparison.notes
            if self.matchup.note:
                yield self.matchup.note
        runs = [run for run in (self.run, self.baseline) if run]
        for run in runs:
            for note in (*run.manifest.notes, *run.grading.notes):
                shared = all(note in (*each.manifest.notes, *each.grading.notes) for each in runs)
                yield note if shared else f"{run.name}: {note}"
            if run.state in ("interrupted", "stopped"):
                why = run.manifest.ending.reason if run.manifest.ending else "its writer died"
                yield f"{run.name} is {run.state}: {why}. Continue with: workbench resume {quote(run.id)}"
        if self.has_deltas and self.run.grading.judge:
            from workbench.calibration.trust import trust_notes

            yield from trust_notes(self.matchup.workspace, self.run)


def compare_options(workspace: Workspace | None, options: CompareOptions | None = None) -> CompareOptions:
    given = options or CompareOptions()
    least = workspace.config.min_coverage if workspace else DEFAULT_COVERAGE
    return CompareOptions(given.method, given.targets, given.allow_partial, least)


def open_matchup(
    workspace: Workspace | None,
    reference: str,
    baseline: str | None = None,
    imports: ImportOptions | None = None,
    options: CompareOptions | None = None,
) -> Matchup:
    matchup = _open(workspace, reference, baseline, imports or ImportOptions(), options)
    is_stored = all(source.run.folder for source in (matchup.candidate, matchup.baseline) if source)
    if is_stored and imports and (imports.score or imports.cluster_by or imports.scale or imports.columns):
        raise WorkbenchError(
            f"--score, --cluster-by, --scale and --column say how to read a file, "
            f"and {reference} is a stored run. "
            "Import its file again with them."
        )
    return matchup


def _open(
    workspace: Workspace | None,
    reference: str,
    baseline: str | None,
    imports: ImportOptions,
    options: CompareOptions | None,
) -> Matchup:
    if baseline is not None:
        return match(
            workspace,
            open_source(workspace, reference, imports),
            open_source(workspace, baseline, imports),
            options,
        )
    first, *others = sources = open_sources(workspace, reference, imports)
    if not others:
        return match(workspace, first, None, options)
    matchup = match(workspace, others[0], first, options)
    matchup.note = (
        f"The file's second run is compared with its first. To choose, name {choices(reference, sources)}."
    )
    return matchup


def open_alone(workspace: Workspace, reference: str) -> Matchup:
    note = "This run is shown alone, so there is no verdict."
    return Matchup(
        workspace, open_source(workspace, reference), None, note, options=compare_options(workspace)
    )


def match(
    workspace: Workspace | None,
    candidate: Source,
    baseline: Source | None,
    options: CompareOptions | None = None,
) -> Matchup:
    """With no baseline given: the arm that it was interleaved with, or else its pin."""
    matchup = Matchup(workspace, candidate, baseline, options=compare_options(workspace, options))
    run = candidate.run
    if baseline is not None:
        return matchup
    if run.folder and run.manifest.paired_with and (run.folder.parent / run.manifest.paired_with).is_dir():
        matchup.baseline = Source(RunReader(run.folder.parent / run.manifest.paired_with))
    elif workspace is None:
        matchup.note = "No baseline was given. Pass --baseline."
    else:
        pin, matchup.note = find_pin(read_pins(workspace.runs), *pin_key(run.manifest))
        if pin is None:
            pinning = (
                f"Pin one with `workbench pin {quote(run.id)}`, or pass"
                if run.folder and run.counts.graded
                else "Pass"
            )
            matchup.note += f" {pinning} --baseline."
        elif pin.run == run.id:
            matchup.note = "This run is itself the pinned baseline. Run a candidate, or pass --baseline."
        else:
            matchup.baseline, matchup.pinned = Source(open_pin(workspace.runs, pin)), True
    return matchup

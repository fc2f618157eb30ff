"""A run with its comparator, or with the line that says it has none."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from shlex import quote

from workbench.compare.baseline import BaselineChoice, Baselines, pin_notes
from workbench.compare.comparison import Comparison
from workbench.compare.gate import CompareOptions, reasons_of_one_run
from workbench.compare.pairing import Pairing
from workbench.compare.power import Power, plan_power
from workbench.compare.profile import Profile, profile_of
from workbench.compare.reason import Reason
from workbench.compare.run_notes import run_notes
from workbench.errors import WorkbenchError, suggest
from workbench.exchange.imported import ImportOptions
from workbench.records.config import DEFAULT_COVERAGE
from workbench.records.run import Run
from workbench.records.suite import clean_id
from workbench.store.reader import RunReader
from workbench.tasks.open_run import OpenRun, choices, open_run, open_runs
from workbench.workspace.root import Workspace


@dataclass
class ChosenRuns:
    workspace: Workspace | None
    candidate: OpenRun
    baseline: OpenRun | None
    note: str = ""
    """How the baseline was chosen, or why there is none."""
    pinned: bool = False
    options: CompareOptions = field(default_factory=CompareOptions)
    lost_its_pin: bool = False
    """The pin could not be read, as the note says."""

    def needing_its_pin(self) -> "ChosenRuns":
        """For a command whose job is the verdict."""
        if self.lost_its_pin:
            raise WorkbenchError(self.note)
        return self

    def poll(self) -> bool:
        changed = [source.poll() for source in (self.candidate, self.baseline) if source]
        return any(changed)

    def read(self, watching: bool = False, earlier: "RunReport | None" = None) -> "RunReport":
        return RunReport(self, watching, earlier.pairing if earlier and earlier.has_deltas else None)


class RunReport:
    def __init__(self, chosen_runs: ChosenRuns, watching: bool, earlier: Pairing | None) -> None:
        self.chosen_runs = chosen_runs
        self._watching = watching
        self.run: Run = chosen_runs.candidate.run
        self.baseline: Run | None = chosen_runs.baseline.run if chosen_runs.baseline else None
        self.counts, self.state = self.run.counts, self.run.state
        self.comparison = (
            Comparison(self.run, self.baseline, chosen_runs.options, watching, earlier)
            if self.baseline
            else None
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
    def reasons(self) -> list[Reason]:
        """Why the comparison is refused, or why a run alone must not pass."""
        if self.comparison:
            return self.comparison.reasons
        return reasons_of_one_run(self.run, self.pairing, self.chosen_runs.options)

    @property
    def why_no_verdict(self) -> list[str]:
        messages = [reason.message for reason in self.reasons]
        if self.comparison is None and self.chosen_runs.note:
            messages.append(self.chosen_runs.note)
        return messages

    @property
    def exit_code(self) -> int:
        if self.alarms or (self.comparison and self.comparison.verdict == "regression"):
            return 1
        if self.reasons or self.chosen_runs.lost_its_pin:
            return 2
        return 0

    @property
    def comparison_exit_code(self) -> int:
        """For a caller that asked for a comparison, to whom having no baseline is a refusal."""
        return self.exit_code or (0 if self.comparison else 2)

    def power(self, effect: float) -> Power:
        comparison = self.comparison if self.has_deltas else None
        return plan_power(self.run, comparison, effect, self.chosen_runs.options.method)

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
            if self.chosen_runs.note:
                yield self.chosen_runs.note
            if self.chosen_runs.pinned:
                yield from pin_notes(self.run, self.comparison.baseline, bool(self.chosen_runs.note))
        runs = [run for run in (self.run, self.baseline) if run]
        for run in runs:
            for note in (*run.manifest.notes, *run.grading.notes):
                shared = all(note in (*each.manifest.notes, *each.grading.notes) for each in runs)
                yield note if shared else f"{run.name}: {note}"
            yield from run_notes(run, self._watching and self.is_live)
        if self.has_deltas and self.run.grading.judge:
            from workbench.calibration.trust import trust_notes

            yield from trust_notes(self.chosen_runs.workspace, self.run)


def compare_options(workspace: Workspace | None, options: CompareOptions | None = None) -> CompareOptions:
    given = options or CompareOptions()
    least = workspace.config.min_coverage if workspace else DEFAULT_COVERAGE
    return CompareOptions(given.method, given.targets, given.allow_partial, least)


def choose_runs(
    workspace: Workspace | None,
    reference: str,
    baseline: str | None = None,
    imports: ImportOptions | None = None,
    options: CompareOptions | None = None,
) -> ChosenRuns:
    chosen_runs = _open(workspace, reference, baseline, imports or ImportOptions(), options)
    is_stored = all(source.run.folder for source in (chosen_runs.candidate, chosen_runs.baseline) if source)
    if is_stored and imports and (imports.score or imports.cluster_by or imports.scale or imports.columns):
        raise WorkbenchError(
            f"--score, --cluster-by, --scale and --column say how to read a file, "
            f"and {reference} is a stored run. "
            "Import its file again with them."
        )
    return chosen_runs


def _open(
    workspace: Workspace | None,
    reference: str,
    baseline: str | None,
    imports: ImportOptions,
    options: CompareOptions | None,
) -> ChosenRuns:
    if baseline is not None:
        return match(
            workspace,
            open_run(workspace, reference, imports),
            open_run(workspace, baseline, imports),
            options,
        )
    first, *others = sources = open_runs(workspace, reference, imports)
    if not others:
        return match(workspace, first, None, options)
    chosen_runs = match(workspace, others[0], first, options)
    chosen_runs.note = (
        f"The file's second run is compared with its first. To choose, name {choices(reference, sources)}."
    )
    return chosen_runs


def open_alone(workspace: Workspace, reference: str) -> ChosenRuns:
    note = "This run is shown alone, so there is no verdict."
    return ChosenRuns(
        workspace, open_run(workspace, reference), None, note, options=compare_options(workspace)
    )


def match(
    workspace: Workspace | None,
    candidate: OpenRun,
    baseline: OpenRun | None,
    options: CompareOptions | None = None,
) -> ChosenRuns:
    if baseline is not None:
        return ChosenRuns(workspace, candidate, baseline, options=compare_options(workspace, options))
    run = candidate.run
    choice = Baselines(workspace.runs if workspace else None).of_run(run.manifest, run.folder)
    return match_chosen(workspace, candidate, choice, open_chosen(choice), options)


def open_chosen(choice: BaselineChoice) -> OpenRun | None:
    if choice.folder is None:
        return None
    return OpenRun(RunReader(choice.folder, choice.grading))


def match_chosen(
    workspace: Workspace | None,
    candidate: OpenRun,
    choice: BaselineChoice,
    baseline: OpenRun | None,
    options: CompareOptions | None,
) -> ChosenRuns:
    note = choice.note
    run = candidate.run
    if choice.wants_a_pin and run.folder and run.counts.graded:
        note += f" Pin one with `workbench pin {quote(run.id)}`, or pass --baseline."
    elif choice.wants_a_pin:
        note += " Pass --baseline."
    options = compare_options(workspace, options)
    return ChosenRuns(workspace, candidate, baseline, note, choice.pinned, options, choice.is_fault)

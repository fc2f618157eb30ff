"""The one rule that says which run is the baseline, when the user names none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from shlex import quote

from workbench.errors import WorkbenchError, listed
from workbench.records.manifest import Manifest
from workbench.records.run import Run
from workbench.store import layout
from workbench.store.pins import PINS_FILE, Pin, Pins, pin_key, read_pins


@dataclass(frozen=True)
class BaselineChoice:
    """Where the baseline is stored, or why there is none."""

    folder: Path | None = None
    grading: str | None = None
    """None for the newest."""
    pinned: bool = False
    note: str = ""
    """What must be said about the choice, or why there is no baseline."""
    is_fault: bool = False
    """There should be a baseline, and it cannot be read. The note says why."""
    wants_a_pin: bool = False


class Baselines:
    """Finds the baseline of a run or of a suite, reading the pins at most once."""

    def __init__(self, runs: Path | None) -> None:
        """`runs` is the workspace's folder of runs, if there is a workspace."""
        self._runs = runs
        self._choices: dict[tuple[str, str], BaselineChoice] = {}

    @cached_property
    def pins(self) -> Pins | WorkbenchError:
        """Damaged pins stop only what needs them, so the error is kept and not raised."""
        if self._runs is None:
            return {}
        try:
            return read_pins(self._runs)
        except WorkbenchError as error:
            return error

    def of_run(self, manifest: Manifest, folder: Path | None, *, is_unscored: bool = False) -> BaselineChoice:
        """The arm that it was interleaved with, or else its pin. Unscored traces are read alone."""
        if is_unscored:
            return BaselineChoice()
        if folder and manifest.paired_with and (folder.parent / manifest.paired_with).is_dir():
            return BaselineChoice(folder.parent / manifest.paired_with)
        choice = self.of_suite(*pin_key(manifest))
        if choice.folder and folder and choice.folder.name == folder.name:
            note = "This run is itself the pinned baseline. Run a candidate, or pass --baseline."
            return BaselineChoice(note=note)
        if choice.folder and folder and manifest.paired_with:
            note = f"The arm that it ran beside, {manifest.paired_with}, is gone, so the pin is used."
            return BaselineChoice(choice.folder, choice.grading, pinned=True, note=note)
        return choice

    def of_resumed_run(self, manifest: Manifest, folder: Path) -> BaselineChoice:
        """A resume finishes the comparison that the run began, even if the pin has moved since."""
        choice = self.of_run(manifest, folder)
        if manifest.baseline is None or not (folder.parent / manifest.baseline).is_dir():
            return choice
        if choice.folder and choice.folder.name == manifest.baseline:
            return choice
        return BaselineChoice(folder.parent / manifest.baseline)

    def of_candidates(self, suite: str, models: Sequence[str], own_models: Sequence[str]) -> BaselineChoice:
        """One baseline for runs that start together. `own_models` are their agents' before --model."""
        by_model = {} if isinstance(self.pins, WorkbenchError) else self.pins.get(suite, {})
        for wanted in (models, own_models):
            pinned = [model for model in dict.fromkeys(wanted) if model in by_model]
            if len(pinned) > 1:
                note = (
                    f"The candidates need one baseline, and {suite} has a pin for each of {listed(pinned)}. "
                    "Name one with --baseline."
                )
                return BaselineChoice(note=note, is_fault=True)
            if pinned and (wanted is models or len(by_model) > 1):
                return self.of_suite(suite, pinned[0])
        return self.of_suite(suite, models[0])

    def of_suite(self, suite: str, model: str) -> BaselineChoice:
        if (suite, model) not in self._choices:
            self._choices[suite, model] = self._choose(suite, model)
        return self._choices[suite, model]

    def _choose(self, suite: str, model: str) -> BaselineChoice:
        if self._runs is None:
            return BaselineChoice(note="No baseline was given. Pass --baseline.")
        if isinstance(self.pins, WorkbenchError):
            return BaselineChoice(note=str(self.pins), is_fault=True)
        by_model = self.pins.get(suite, {})
        if model in by_model:
            return _pinned(self._runs, by_model[model])
        if len(by_model) == 1:
            other = next(iter(by_model))
            note = f"No baseline is pinned for {model}, so the suite's only pin is used, that of {other}."
            return _pinned(self._runs, by_model[other], note)
        note = f"No baseline is pinned for {suite}."
        if by_model:
            note = f"No baseline is pinned for {model}, and {suite} has several pins ({listed(by_model)})."
        return BaselineChoice(note=note, wants_a_pin=True)


def pin_notes(candidate: Run, pinned: Run) -> Iterator[str]:
    """Where the pin may not be the baseline that the user has in mind."""
    ours = candidate.manifest
    theirs = pinned.manifest
    is_stored = bool(ours.baseline and pinned.folder and (pinned.folder.parent / ours.baseline).is_dir())
    if ours.baseline and is_stored and ours.baseline != pinned.id:
        yield (
            f"When it ran, {candidate.name} was compared with another run. "
            f"For that verdict, pass --baseline {quote(ours.baseline)}"
        )
    if ours.agent and theirs.agent and ours.agent != theirs.agent and pin_key(ours) == pin_key(theirs):
        yield f"The pin is a run of the agent {theirs.agent}, which has the same model as {ours.agent}."


def _pinned(runs: Path, pin: Pin, note: str = "") -> BaselineChoice:
    if layout.grading_folder(runs / pin.run, pin.grading).is_dir():
        return BaselineChoice(runs / pin.run, pin.grading, pinned=True, note=note)
    missing = (
        f"{runs / PINS_FILE} pins {pin.run} (grading {pin.grading}), which is not in {runs}. "
        "Restore or commit that folder, or pin another run."
    )
    return BaselineChoice(note=missing, is_fault=True)

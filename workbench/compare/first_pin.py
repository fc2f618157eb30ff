"""A suite's pins over time. Losses that each hide in the noise add up against the first of them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from shlex import quote

from workbench.compare.comparison import Comparison
from workbench.compare.mismatch import mismatches
from workbench.compare.options import NO_MARGIN, CompareOptions
from workbench.errors import WorkbenchError
from workbench.records.manifest import Manifest
from workbench.records.run import Run
from workbench.store import layout
from workbench.store.past_pins import pin_times
from workbench.store.pins import pin_key, read_pins
from workbench.store.reader import load_run, read_plan


@dataclass(frozen=True)
class PastPin:
    """A run that is or was a pin."""

    manifest: Manifest
    times: list[str]
    """When it was pinned. For a pin that the first release made, when it ran."""


class PinHistory:
    def __init__(self, runs: Path, suite: str, later_runs: Iterable[Manifest] = ()) -> None:
        """The first release kept no record of past pins, but its `later_runs` name their baselines."""
        self._runs = runs
        self._loaded: dict[str, Run] = {}
        recorded = pin_times(runs, suite)
        unrecorded = {
            run.baseline for run in later_runs if run.baseline_was_pin is None and not run.paired_with
        }
        with suppress(WorkbenchError):  # Whoever needs the present pin says that it cannot be read.
            unrecorded.update(pin.run for pin in read_pins(runs).get(suite, {}).values())
        self.pins: list[PastPin] = []
        """The first to be pinned comes first."""
        for run_id in {*recorded, *filter(None, unrecorded)}:
            with suppress(WorkbenchError, OSError):
                manifest = layout.read_manifest(runs / run_id)
                if times := recorded.get(run_id, [manifest.created]):
                    self.pins.append(PastPin(manifest, times))
        self.pins.sort(key=lambda pin: (pin.times[0], pin.manifest.id))

    def against_the_first(self, run: Run, baseline: Run | None, options: CompareOptions) -> Comparison | None:
        """With the first pin of its line that the gate lets through. None if that is its baseline."""
        options = replace(options, margin=NO_MARGIN, max_rise={}, targets=())
        for pin in self._line_of(run, baseline):
            if pin.id == run.id or (baseline and pin.id == baseline.id):
                return None
            with suppress(WorkbenchError, OSError):
                if mismatches(run, read_plan(self._runs / pin.id)):
                    continue
                comparison = Comparison(run, self._load(pin.id), options)
                if not comparison.reasons:
                    return comparison
        return None

    def _line_of(self, run: Run, baseline: Run | None) -> list[Manifest]:
        """The pins that led to it. A team may keep another model's pins beside them, and those did not."""
        models = {pin_key(each.manifest)[1] for each in (run, baseline) if each}
        led_from: set[str | None] = set()
        line = []
        for pin in reversed(self.pins):
            model = pin_key(pin.manifest)[1]
            if model in models or pin.manifest.id in led_from:
                line.append(pin.manifest)
                models.add(model)
                led_from.add(pin.manifest.baseline)
        return line[::-1]

    def _load(self, run_id: str) -> Run:
        if run_id not in self._loaded:
            self._loaded[run_id] = load_run(self._runs / run_id)
        return self._loaded[run_id]


def added_up_notes(runs: Path, run: Run, baseline: Run | None, options: CompareOptions) -> Iterator[str]:
    suite = pin_key(run.manifest)[0]
    first = PinHistory(runs, suite).against_the_first(run, baseline, options)
    if first and first.estimate and first.verdict == "regression":
        yield (
            f"Against the first comparable pin, {first.baseline.name}, {run.name} is a regression of "
            f"{-first.estimate.delta:.1f} points. See `workbench history {quote(suite)}`. "
            f"To accept that loss: workbench unpin {quote(first.baseline.id)}"
        )

"""runs/baselines.json: a baseline for each suite and model."""

from dataclasses import dataclass
from pathlib import Path

from workbench.errors import WorkbenchError, listed
from workbench.files.records import locked, read_record, write_record
from workbench.records.manifest import Manifest
from workbench.records.run import Run
from workbench.store import layout
from workbench.store.reader import RunReader

PINS_FILE = "baselines.json"
_UNNAMED = "(unnamed)"


@dataclass(frozen=True)
class Pin:
    run: str
    grading: str


Pins = dict[str, dict[str, Pin]]


def read_pins(runs: Path) -> Pins:
    return read_record(runs / PINS_FILE, Pins) if (runs / PINS_FILE).exists() else {}


def pinned_ids(pins: Pins) -> set[str]:
    return {pin.run for models in pins.values() for pin in models.values()}


def pin_key(manifest: Manifest) -> tuple[str, str]:
    return manifest.suite or _UNNAMED, manifest.model or manifest.agent or _UNNAMED


def find_pin(pins: Pins, suite: str, model: str) -> tuple[Pin | None, str]:
    """The pin, and what must be said about the choice."""
    models = pins.get(suite, {})
    if model in models:
        return models[model], ""
    if len(models) == 1:
        ((other, pin),) = models.items()
        return pin, f"No baseline is pinned for {model}, so the suite's only pin is used, that of {other}."
    if models:
        return None, f"No baseline is pinned for {model}, and {suite} has several pins ({listed(models)})."
    return None, f"No baseline is pinned for {suite}."


def open_pin(runs: Path, pin: Pin) -> RunReader:
    if not (runs / pin.run / layout.GRADINGS / pin.grading).is_dir():
        raise WorkbenchError(
            f"{runs / PINS_FILE} pins {pin.run} (grading {pin.grading}), which is not in {runs}. "
            "Restore or commit that folder, or pin another run."
        )
    return RunReader(runs / pin.run, pin.grading)


def set_pin(runs: Path, run: Run) -> None:
    suite, model = pin_key(run.manifest)
    with locked(runs):
        pins = read_pins(runs)
        pins.setdefault(suite, {})[model] = Pin(run.id, run.grading_id)
        write_record(runs / PINS_FILE, pins, Pins)


def move_pin(runs: Path, run_id: str, grading_id: str) -> bool:
    """Point the run's pin at another of its gradings. Returns whether it has a pin."""
    with locked(runs):
        pins = read_pins(runs)
        held = [
            (models, model) for models in pins.values() for model, pin in models.items() if pin.run == run_id
        ]
        for models, model in held:
            models[model] = Pin(run_id, grading_id)
        if held:
            write_record(runs / PINS_FILE, pins, Pins)
    return bool(held)

"""runs/baselines.json: a baseline for each suite and model."""

import json
from dataclasses import dataclass
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.files.records import parse_record, write_record
from workbench.files.text import read_text
from workbench.records.manifest import Manifest, now
from workbench.records.run import Run
from workbench.store.past_pins import record_pinned, record_unless_known
from workbench.system.locks import locked

PINS_FILE = "baselines.json"
_UNNAMED = "(unnamed)"


@dataclass(frozen=True)
class Pin:
    """The run that is a baseline, and which of its gradings counts."""

    run: str
    grading: str


Pins = dict[str, dict[str, Pin]]
"""By suite, and then by model."""


def read_pins(runs: Path) -> Pins:
    path = runs / PINS_FILE
    if not path.exists():
        return {}
    text = read_text(path)
    for number, line in enumerate(text.splitlines(), 1):
        if line.startswith("<<<<<<<"):
            raise WorkbenchError(
                f"{path}, line {number}: it has a merge conflict. Keep one side, as with "
                f"`git checkout --ours {runs.name}/{PINS_FILE}`, then pin again if need be."
            )
    return parse_record(text, Pins, str(path))


def pinned_ids(pins: Pins) -> set[str]:
    return {pin.run for models in pins.values() for pin in models.values()}


def may_be_pinned(runs: Path, run_id: str) -> bool:
    """By the file's text, so that damaged pins stop no work on a run that they do not name."""
    path = runs / PINS_FILE
    return path.exists() and json.dumps(run_id, ensure_ascii=False) in read_text(path)


def pin_key(manifest: Manifest) -> tuple[str, str]:
    """The suite and the model under which a run is pinned."""
    return manifest.suite or _UNNAMED, manifest.model or manifest.agent or _UNNAMED


def set_pin(runs: Path, run: Run) -> Pin | None:
    """Returns the pin that it replaced."""
    suite, model = pin_key(run.manifest)
    with locked(runs):
        pins = read_pins(runs)
        replaced = pins.get(suite, {}).get(model)
        if replaced:
            record_unless_known(runs / replaced.run, suite)
        if replaced is None or replaced.run != run.id:
            record_pinned(runs / run.id, suite, now())
        pins.setdefault(suite, {})[model] = Pin(run.id, run.grading_id)
        write_record(runs / PINS_FILE, pins, Pins)
    return replaced


def remove_pin(runs: Path, run_id: str) -> list[tuple[str, str]]:
    """Returns each suite and model that it was the baseline for."""
    with locked(runs):
        pins = read_pins(runs)
        keys = [(suite, model) for suite in pins for model, pin in pins[suite].items() if pin.run == run_id]
        for suite, model in keys:
            del pins[suite][model]
        if keys:
            write_record(runs / PINS_FILE, {suite: models for suite, models in pins.items() if models}, Pins)
    return keys


def move_pin(runs: Path, run_id: str, grading_id: str) -> bool:
    """Point the run's pin at another of its gradings. Returns whether it has a pin."""
    with locked(runs):
        if not may_be_pinned(runs, run_id):
            return False
        pins = read_pins(runs)
        if run_id not in pinned_ids(pins):
            return False
        for by_model in pins.values():
            for model, pin in by_model.items():
                if pin.run == run_id:
                    by_model[model] = Pin(run_id, grading_id)
        write_record(runs / PINS_FILE, pins, Pins)
    return True

"""A trace's outline: the user's turns, the tool calls and the answer, to jump by."""

from collections.abc import Sequence

from rich.text import Text

from workbench.report.grid import Column, Grid
from workbench.report.safe import safe
from workbench.report.styles import ACCENT, BAD, MUTED, WARN
from workbench.triage.align import StepPair
from workbench.triage.steps import Step

_CHARACTERS = 80


def outline_grid(steps: Sequence[Step]) -> Grid[Step]:
    listed = [step for step in steps if step.kind == "call" or step.is_said_by("user") or step is steps[-1]]
    columns = [Column("", 3, right=True), Column("Turns and calls", 10, grow=1)]
    return Grid(columns, listed, _cells, key=lambda step: step.number, empty="There is no trace.")


def steps_in(pairs: Sequence[StepPair]) -> list[Step]:
    return [pair.candidate for pair in pairs if pair.candidate]


def _cells(step: Step) -> list[Text]:
    number = Text(str(step.number), MUTED)
    if step.kind != "call":
        style = ACCENT if step.is_said_by("user") else "magenta"
        return [number, safe(" ".join(step.text[:_CHARACTERS].split()), style)]
    if step.remark:
        return [number, safe(f"⚑ {step.title}", f"bold {BAD if step.is_at_fault else ACCENT}")]
    return [number, safe(f"  {step.title}", WARN)]

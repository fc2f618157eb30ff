"""Labels as a table. The judge's verdicts are no part of it, so that reading it keeps them blind."""

from collections.abc import Sequence

from rich.text import Text

from workbench.records.label import Example, Label
from workbench.report.grid import Column, Grid, name_width
from workbench.report.safe import safe
from workbench.report.styles import MUTED, WARN, dotted, pass_or_fail
from workbench.tasks.labelling import ListedLabel


def trace_name(example: Example) -> str:
    if not example.trial:
        return example.scenario
    return f"{example.scenario} #{example.trial}"


def set_text(example: Example) -> Text:
    if example.selection == "picked":
        return Text("picked", MUTED)
    return Text("held out" if example.held_out else "tuning", MUTED)


def answer_text(passed: bool | None) -> Text:
    return Text("taken back", MUTED) if passed is None else pass_or_fail(passed)


def history_text(label: Label) -> Text:
    """Empty for a label that is as its author first gave it."""
    first = None
    if label.blind is not None:
        first = Text(f"first {'pass' if label.blind else 'fail'}", WARN)
    return dotted(first, safe(f"changed by {label.changed_by}", MUTED) if label.changed_by else None)


def label_grid(labels: Sequence[ListedLabel]) -> Grid[ListedLabel]:
    examples = [each.label.example for each in labels]
    columns = [
        Column("Trace", name_width([trace_name(example) for example in examples], most=20)),
        Column("Rubric", name_width([example.rubric for example in examples], most=30)),
        Column("Label", 6),
        Column("Set", 8),
        Column("Author", name_width([each.label.author for each in labels], most=16), from_width=100),
        Column("Given", 10, from_width=120),
        Column("Note", 10, grow=1),
    ]
    return Grid(
        columns,
        labels,
        _cells,
        key=lambda each: (each.label.example.id, each.label.author),
        empty="There are no labels yet.",
    )


def _cells(listed: ListedLabel) -> list[Text]:
    label = listed.label
    stale = Text("older wording", WARN) if listed.is_stale else None
    return [
        safe(trace_name(label.example)),
        safe(label.example.rubric),
        answer_text(label.passed),
        set_text(label.example),
        safe(label.author, MUTED),
        safe(label.at[:10], MUTED),
        dotted(history_text(label), stale, safe(label.note)),
    ]

"""A review of a change to grading, as lines of text."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.text import Text

from workbench.calibration.evidence import JudgedExample
from workbench.compare.comparison import Comparison
from workbench.errors import clipped, counted
from workbench.report.calibration import rate_text
from workbench.report.grid import Column, Grid, name_width
from workbench.report.regrade import calls_text
from workbench.report.safe import safe
from workbench.report.styles import (
    BAD,
    GOOD,
    MUTED,
    WARN,
    number,
    pass_or_fail,
    points_interval,
    signed,
    verdict_sign,
)
from workbench.report.traces import underline_differences
from workbench.review.accept import Accepted
from workbench.review.changes import Change
from workbench.review.effects import Review
from workbench.review.flips import Flip
from workbench.review.labels import LabelEffect
from workbench.stats.agreement import Agreement

_SHOWN_EXAMPLES = 5
_LONGEST_NAME = 14
_GAP = 2
_VERDICT_STYLES = {"improvement": GOOD, "regression": BAD, "refused": WARN}


def cost_line(review: Review) -> str:
    return calls_text(review.calls_needed, review.cost)


def accepted_line(accepted: Accepted) -> str:
    runs = counted(accepted.runs_regraded, "run")
    pins = counted(accepted.pins_moved, "pin")
    return f"Regraded {runs}, and moved {pins} to the new grading."


def accept_text(review: Review) -> str:
    """What accepting would do."""
    if not review.runs:
        return "No run is graded by this suite, so only the edit is kept."
    names = ", ".join(effect.stored.name for effect in review.runs)
    return (
        f"This stores new grades for {names}, with {counted(len(review.flips), 'flip')}, and moves any pin "
        "to them. Other runs of the suite will need a regrade before they compare with these."
    )


def committed_line(sha: str) -> str:
    return f"Committed as {sha}."


def review_lines(review: Review) -> Iterator[Text]:
    edit = review.edit
    yield safe(
        f"{review.suite.name}: {counted(len(edit.changes), 'change')} to grading, against {edit.against}",
        "bold",
    )
    yield from diff_lines(edit.changes)
    if not review.is_finished:
        yield from (safe(note, WARN) for note in review.notes)
        return
    yield Text()
    for flip in review.flips:
        yield Text.assemble(
            safe(f"{flip.scenario} #{flip.trial}", "bold"),
            safe(f" {flip.criterion} in {flip.run.name}", MUTED),
        )
        yield from (Text("  ") + line for line in flip_lines(flip))
    yield from effect_lines(review)


def diff_lines(changes: Sequence[Change]) -> Iterator[Text]:
    for change in changes:
        yield Text.assemble((f"{change.kind} ", MUTED), safe(change.name, "bold"))
        old = _lines_of(change.before)
        new = _lines_of(change.after)
        removed = safe("\n".join(line for line in old if line not in new), lines=True)
        added = safe("\n".join(line for line in new if line not in old), lines=True)
        underline_differences(removed, added, (BAD, GOOD))
        yield from _signed_lines("− ", BAD, removed)
        yield from _signed_lines("+ ", GOOD, added)


def _lines_of(text: str) -> list[str]:
    text = text.strip()
    return text.split("\n") if text else []


def _signed_lines(sign: str, style: str, text: Text) -> Iterator[Text]:
    for line in text.split():
        if line.plain.strip():
            yield Text.assemble((sign, f"bold {style}"), line)


def effect_lines(review: Review) -> Iterator[Text]:
    headline = Text.assemble(
        (counted(len(review.flips), "flip"), "bold"),
        f": {review.flips_to_pass} to pass, {review.flips_to_fail} to fail",
    )
    if any(effect.after.is_simulated for effect in review.runs):
        headline.append("  simulated", WARN)
    yield headline
    rows: list[_Row | Text] = [*_run_rows(review)]
    for labels in review.labels:
        rows += [_labels_heading(labels), *_kappa_rows(labels)]
        rows += _example_lines("broken", BAD, labels.broken)
        rows += _example_lines("fixed", GOOD, labels.fixed)
    yield from _table(rows)
    for note in review.notes:
        yield safe(note, WARN)


class _Row(NamedTuple):
    what: Text
    before: Text
    after: Text


def _table(lines: list[_Row | Text]) -> Iterator[Text]:
    """What changed stands out. A plain line runs across the columns."""
    rows = [line for line in lines if isinstance(line, _Row)]
    if not rows:
        return
    header = _Row(Text(), Text("Before", MUTED), Text("After", MUTED))
    first = max(row.what.cell_len for row in rows) + _GAP
    second = max(row.before.cell_len for row in [header, *rows]) + _GAP
    for row in [header, *lines]:
        if isinstance(row, Text):
            yield row
            continue
        what, before, after = (cell.copy() for cell in row)
        if row is not header and before.plain != after.plain:
            after.stylize("bold")
        what.align("left", first)
        before.align("left", second)
        yield Text.assemble(what, before, after)


def _run_rows(review: Review) -> Iterator[_Row]:
    for effect in review.runs:
        what = Text.assemble(("Mean of ", MUTED), _name(effect.stored.name))
        yield _Row(what, Text(number(effect.before.mean)), Text(number(effect.after.mean)))
    if review.comparisons is None:
        return
    before, after = review.comparisons
    pair = Text.assemble(_name(after.candidate.name), (" vs ", MUTED), _name(after.baseline.name))
    yield _Row(pair, _verdict(before), _verdict(after))
    if before.estimate or after.estimate:
        yield _Row(Text("  points, 95% CI", MUTED), _difference(before), _difference(after))


def _name(name: str) -> Text:
    return safe(clipped(name, _LONGEST_NAME))


def _verdict(comparison: Comparison) -> Text:
    return Text(comparison.verdict.replace("-", " "), _VERDICT_STYLES.get(comparison.verdict, ""))


def _difference(comparison: Comparison) -> Text:
    if estimate := comparison.estimate:
        return Text(f"{signed(estimate.delta)} {points_interval(estimate.low, estimate.high)}")
    return Text("–", MUTED)


def _kappa_rows(labels: LabelEffect) -> Iterator[_Row]:
    for held_out, split in ((False, "tuning"), (True, "held out")):
        before, after = labels.agreement(held_out=held_out)
        yield _Row(Text(f"  kappa, {split}", MUTED), _kappa(before), _kappa(after))


def _kappa(agreement: Agreement | None) -> Text:
    if agreement is None:
        return Text("too few labels", MUTED)
    return Text.assemble(rate_text(agreement.kappa, agreement.kappa_ci), (f" n {agreement.n}", MUTED))


def _labels_heading(labels: LabelEffect) -> Text:
    fixed = labels.fixed
    broken = labels.broken
    return Text.assemble(
        ("Labels on ", MUTED),
        safe(labels.rubric),
        ": ",
        (f"{len(fixed)} fixed", GOOD if fixed else ""),
        ", ",
        (f"{len(broken)} broken", BAD if broken else ""),
    )


def _example_lines(word: str, style: str, judged: Sequence[JudgedExample]) -> Iterator[Text]:
    # Held-out examples are counted and not listed, so that the wording is not tuned on them.
    tuning = [each for each in judged if not each.example.held_out]
    for each in tuning[:_SHOWN_EXAMPLES]:
        yield Text.assemble((f"  {word} ", style), safe(each.example.scenario), " ", safe(each.reason, MUTED))


def flip_lines(flip: Flip) -> Iterator[Text]:
    yield Text.assemble(("before ", MUTED), pass_or_fail(flip.before), " ", safe(flip.reason_before))
    yield Text.assemble(("after  ", MUTED), pass_or_fail(flip.after), " ", safe(flip.reason))


def flip_grid(flips: Sequence[Flip]) -> Grid[Flip]:
    columns = [
        Column("Flip", 5),
        Column("Run", name_width([flip.run.name for flip in flips], least=4, most=14)),
        Column("Trial of", name_width([f"{flip.scenario} #0" for flip in flips], most=26)),
        Column("Reason now", 10, grow=1),
    ]

    def cells(flip: Flip) -> list[Text]:
        change = Text.assemble(verdict_sign(flip.before), (" → ", MUTED), verdict_sign(flip.after))
        return [
            change,
            safe(flip.run.name),
            safe(f"{flip.scenario} #{flip.trial}"),
            safe(f"{flip.criterion}: {flip.reason}"),
        ]

    return Grid(
        columns,
        flips,
        cells,
        key=lambda flip: (flip.run.id, flip.scenario, flip.trial),
        empty="No verdict flips.",
    )

"""A review of a change to grading, as lines of text."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from workbench.calibration.evidence import JudgedExample
from workbench.compare.comparison import Comparison
from workbench.errors import counted
from workbench.report.calibration import rate_text
from workbench.report.grid import Column, Grid, name_width
from workbench.report.safe import safe
from workbench.report.styles import (
    BAD,
    GOOD,
    MUTED,
    WARN,
    dollars,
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
from workbench.review.labels import AgreementChange, LabelEffect

_SHOWN_EXAMPLES = 5


def cost_line(review: Review) -> str:
    cost = "cost unknown" if review.cost is None else f"about {dollars(review.cost)}"
    return (
        f"This needs at most {counted(review.calls_needed, 'judge call')} ({cost}). The agent is not called."
    )


def accepted_line(accepted: Accepted) -> str:
    runs = counted(accepted.runs_regraded, "run")
    pins = counted(accepted.pins_moved, "pin")
    return f"Regraded {runs}, and moved {pins} to the new grading."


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
    for effect in review.runs:
        means = f" {number(effect.before.mean)} → {number(effect.after.mean)}"
        yield Text.assemble(("Mean of ", MUTED), safe(effect.stored.name), means)
    if review.comparisons:
        yield Text.assemble(("Before ", MUTED), _verdict(review.comparisons.before))
        yield Text.assemble(("After  ", MUTED), _verdict(review.comparisons.after))
    for labels in review.labels:
        yield from _label_lines(labels)
    for note in review.notes:
        yield safe(note, WARN)


def _verdict(comparison: Comparison) -> str:
    said = comparison.verdict.replace("-", " ")
    if estimate := comparison.estimate:
        said += f" {signed(estimate.delta)} {points_interval(estimate.low, estimate.high)}"
    return said


def _label_lines(labels: LabelEffect) -> Iterator[Text]:
    fixed = labels.fixed
    broken = labels.broken
    yield Text.assemble(
        ("Labels on ", MUTED),
        safe(labels.rubric),
        ": ",
        (f"{len(fixed)} fixed", GOOD if fixed else ""),
        ", ",
        (f"{len(broken)} broken", BAD if broken else ""),
    )
    yield _kappa_line("tuning  ", labels.agreement(held_out=False))
    yield _kappa_line("held out", labels.agreement(held_out=True))
    yield from _example_lines("broken", BAD, broken)
    yield from _example_lines("fixed", GOOD, fixed)


def _kappa_line(name: str, change: AgreementChange) -> Text:
    before, after = change
    if not (before and after):
        return Text(f"  {name} too few labels to measure", MUTED)
    return Text.assemble(
        (f"  {name} kappa ", MUTED),
        rate_text(before.kappa, before.kappa_ci),
        " → ",
        rate_text(after.kappa, after.kappa_ci),
        (f" n {after.n}", MUTED),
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

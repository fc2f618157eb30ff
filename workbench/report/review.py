"""A review of a change to grading, as lines of text."""

from collections.abc import Iterator, Sequence

from rich.text import Text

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
from workbench.report.traces import mark_differences
from workbench.review.changes import Change
from workbench.review.effects import Flip, LabelEffect, Review


def cost_line(review: Review) -> str:
    cost = "cost unknown" if review.cost is None else f"about {dollars(review.cost)}"
    return (
        f"This needs at most {counted(review.calls_needed, 'judge call')} ({cost}). The agent is not called."
    )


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
        old, new = (
            text.strip().split("\n") if text.strip() else [] for text in (change.before, change.after)
        )
        removed = safe("\n".join(line for line in old if line not in new), lines=True)
        added = safe("\n".join(line for line in new if line not in old), lines=True)
        mark_differences(removed, added, (BAD, GOOD))
        for sign, style, text in (("− ", BAD, removed), ("+ ", GOOD, added)):
            yield from (
                Text.assemble((sign, f"bold {style}"), line) for line in text.split() if line.plain.strip()
            )


def effect_lines(review: Review) -> Iterator[Text]:
    to_pass = sum(flip.after for flip in review.flips)
    yield Text.assemble(
        (counted(len(review.flips), "flip"), "bold"),
        f": {to_pass} to pass, {len(review.flips) - to_pass} to fail",
        ("  simulated" * any(effect.after.is_simulated for effect in review.runs), WARN),
    )
    for effect in review.runs:
        means = f" {number(effect.before.mean)} → {number(effect.after.mean)}"
        yield Text.assemble(("Mean of ", MUTED), safe(effect.stored.name), means)
    if review.comparisons:
        for when, comparison in zip(("Before", "After "), review.comparisons, strict=True):
            yield Text.assemble((f"{when} ", MUTED), _verdict(comparison))
    for labels in review.labels:
        yield from _label_lines(labels)
    for note in review.notes:
        yield safe(note, WARN)


def _verdict(comparison: Comparison) -> str:
    estimate = comparison.estimate
    size = f" {signed(estimate.delta)} {points_interval(estimate.low, estimate.high)}" if estimate else ""
    return comparison.verdict.replace("-", " ") + size


def _label_lines(labels: LabelEffect) -> Iterator[Text]:
    fixed, broken = labels.moved(True), labels.moved(False)
    yield Text.assemble(
        ("Labels on ", MUTED),
        safe(labels.rubric),
        ": ",
        (f"{len(fixed)} fixed", GOOD if fixed else ""),
        ", ",
        (f"{len(broken)} broken", BAD if broken else ""),
    )
    for name, held_out in (("tuning  ", False), ("held out", True)):
        before, after = labels.agreement(held_out)
        if before and after:
            kappas = Text(" → ").join(rate_text(each.kappa, each.kappa_ci) for each in (before, after))
            yield Text.assemble((f"  {name} kappa ", MUTED), kappas, (f" n {after.n}", MUTED))
        else:
            yield Text(f"  {name} too few labels to measure", MUTED)
    # Held-out examples are counted and not listed, so that the wording is not tuned on them.
    for word, style, moved in (("broken", BAD, broken), ("fixed", GOOD, fixed)):
        for _, new in [pair for pair in moved if not pair[1].example.held_out][:5]:
            yield Text.assemble(
                (f"  {word} ", style), safe(new.example.scenario), " ", safe(new.reason, MUTED)
            )


def flip_lines(flip: Flip) -> Iterator[Text]:
    for when, passed, reason in (
        ("before", flip.before, flip.reason_before),
        ("after ", flip.after, flip.reason),
    ):
        yield Text.assemble((f"{when} ", MUTED), pass_or_fail(passed), " ", safe(reason))


def flip_grid(flips: Sequence[Flip]) -> Grid[Flip]:
    columns = [
        Column("Flip", 5),
        Column("Run", name_width([flip.run.name for flip in flips], 4, 14)),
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
        columns, flips, cells, lambda flip: (flip.run.id, flip.scenario, flip.trial), "No verdict flips."
    )

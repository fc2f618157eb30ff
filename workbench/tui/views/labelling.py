"""What the Label screen says around the trace."""

from collections.abc import Iterator

from rich.text import Text

from workbench.calibration.evidence import as_stored, consensus, measure
from workbench.errors import counted
from workbench.report.calibration import rate_text
from workbench.report.safe import safe
from workbench.report.styles import ACCENT, BAD, GOOD, MUTED, WARN, dotted, pass_or_fail
from workbench.tasks.labelling import LabelQueue

_EMPTY = {
    "new": "Nothing is left to label. The queue draws from runs that this suite's rubrics graded.",
    "reconfirm": "None of your labels is under an older wording. Press r for new examples.",
    "second-opinion": "No one else has a label that you lack. Press o for new examples.",
}


def queue_title(queue: LabelQueue) -> tuple[Text, Text]:
    mode = "" if queue.mode == "new" else f"  {queue.mode}"
    left = Text.assemble(
        ("Label  ", "bold"),
        safe(queue.suite.name, f"bold {ACCENT}"),
        safe(f"  as {queue.author}", MUTED),
        (mode, WARN),
    )
    return left, Text(
        f"{len(queue.given):,} now · {len(queue.labels):,} in all · {queue.waiting:,} waiting", MUTED
    )


def rubric_lines(queue: LabelQueue, note: str) -> Iterator[Text]:
    if (example := queue.current) is None:
        yield Text(
            _EMPTY[queue.mode]
            if queue.suite.rubrics
            else "This suite has no rubric to label. Go back, and pick a run of one that has."
        )
        return
    yield Text.assemble(
        ("Does this hold? ", MUTED),
        safe(example.rubric, f"bold {ACCENT}"),
        ("  simulated trace" * example.simulated, WARN),
    )
    yield safe(queue.suite.rubrics[example.rubric].text.strip(), "bold", lines=True)
    if note:
        yield safe(f"Note: {note}", ACCENT)


def feedback_lines(queue: LabelQueue) -> Iterator[Text]:
    """About the last label only, and so never about the trace in view."""
    stale = (
        Text(f"{counted(queue.stale, 'label')} to reconfirm (r)", WARN)
        if queue.stale and queue.mode == "new"
        else None
    )
    if not queue.given:
        yield dotted(Text("The judge's verdict shows here once you have given yours.", MUTED), stale)
        return
    label = queue.given[-1]
    example = label.example
    labelled = consensus(queue.labels, example.rubric)
    text = queue.suite.rubrics[example.rubric].text
    judged = as_stored(labelled, example.judge, text, example.judge_settings, example.judge_code)
    result = measure(judged)
    kappa = (
        Text.assemble("kappa ", rate_text(result.kappa, result.kappa_ci))
        if result and result.kappa is not None
        else None
    )
    agreeing = f": the judge agrees on {sum(each.agrees for each in judged)} of {len(judged)}"
    yield dotted(Text.assemble(safe(example.rubric, "bold"), agreeing), kappa, stale)
    said = Text.assemble(("Last: you ", MUTED), pass_or_fail(bool(label.passed)))
    if example.judge_passed is not None:
        verdict = ("agrees", GOOD) if example.judge_passed == label.passed else ("disagrees", f"bold {BAD}")
        said += Text.assemble((", the judge ", MUTED), verdict, ". ", safe(example.judge_reason))
    yield said + safe(f" ({example.scenario}, {example.model})", MUTED)

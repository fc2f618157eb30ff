"""What the Label screen says around the trace."""

from collections.abc import Iterator

from rich.text import Text

from workbench.errors import counted
from workbench.records.label import Label
from workbench.report.calibration import rate_text
from workbench.report.safe import safe
from workbench.report.styles import ACCENT, BAD, GOOD, MUTED, WARN, dotted, pass_or_fail
from workbench.tasks.labelling import LabelQueue, RunningAgreement

_EMPTY = {
    "new": "Nothing is left to label. The queue draws from runs that this suite's rubrics graded.",
    "reconfirm": "None of your labels is under an older wording. Press r for new examples.",
    "second-opinion": "No one else has a label that you lack. Press o for new examples.",
}


def queue_title(queue: LabelQueue) -> Text:
    title = Text.assemble(
        ("Label  ", "bold"), safe(queue.suite.name, f"bold {ACCENT}"), safe(f"  as {queue.author}", MUTED)
    )
    if queue.mode != "new":
        title.append(f"  {queue.mode}", WARN)
    return title


def queue_counts(queue: LabelQueue) -> Text:
    return Text(f"{len(queue.given):,} now · {len(queue.labels):,} in all · {queue.waiting:,} waiting", MUTED)


def rubric_lines(queue: LabelQueue, note: str) -> Iterator[Text]:
    example = queue.current
    if example is None:
        yield Text(_why_empty(queue))
        return
    question = Text.assemble(("Does this hold? ", MUTED), safe(example.rubric, f"bold {ACCENT}"))
    if example.simulated:
        question.append("  simulated trace", WARN)
    yield question
    yield safe(queue.suite.rubrics[example.rubric].text.strip(), "bold", lines=True)
    if note:
        yield safe(f"Note: {note}", ACCENT)


def feedback_lines(queue: LabelQueue) -> Iterator[Text]:
    """About the last label only, and so never about the trace in view."""
    stale = None
    if queue.stale and queue.mode == "new":
        stale = Text(f"{counted(queue.stale, 'label')} to reconfirm (r)", WARN)
    if not queue.given:
        yield dotted(Text("The judge's verdict shows here once you have given yours.", MUTED), stale)
        return
    label = queue.given[-1]
    so_far = queue.running_agreement(label.example)
    agreeing = f": the judge agrees on {so_far.agreeing} of {so_far.judged}"
    yield dotted(Text.assemble(safe(label.example.rubric, "bold"), agreeing), _kappa(so_far), stale)
    yield _last_label(label)


def _why_empty(queue: LabelQueue) -> str:
    if not queue.suite.rubrics:
        return "This suite has no rubric to label. Go back, and pick a run of one that has."
    return _EMPTY[queue.mode]


def _kappa(so_far: RunningAgreement) -> Text | None:
    result = so_far.agreement
    if result is None or result.kappa is None:
        return None
    return Text.assemble("kappa ", rate_text(result.kappa, result.kappa_ci))


def _last_label(label: Label) -> Text:
    example = label.example
    said = Text.assemble(("Last: you ", MUTED), pass_or_fail(bool(label.passed)))
    if example.judge_passed is not None:
        if example.judge_passed == label.passed:
            verdict = Text("agrees", GOOD)
        else:
            verdict = Text("disagrees", f"bold {BAD}")
        said += Text.assemble((", the judge ", MUTED), verdict, ". ", safe(example.judge_reason))
    return said + safe(f" ({example.scenario}, {example.model})", MUTED)

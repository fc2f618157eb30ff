"""What is said while a rubric is made, and when scenarios take it on."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from workbench.errors import counted, listed
from workbench.report.safe import safe
from workbench.report.styles import MUTED
from workbench.tasks.rubrics import NewRubric, RubricDraft, Suite, lacking


def heading(draft: RubricDraft) -> str:
    if draft.mode:
        return f"A rubric for {draft.suite.name}, from the mode “{draft.mode}”"
    return f"A new rubric for {draft.suite.name}"


def marks_lines(draft: RubricDraft) -> Iterator[Text]:
    said = f"{counted(len(draft.marked), 'marked trace')} will be labelled as failing it."
    if draft.notes:
        said += " Your notes:"
    yield Text(said)
    for note in draft.notes:
        yield safe(f"· {note}", MUTED)


def only_labelled(suite: Suite) -> str:
    graded = "every scenario" if suite.scenarios else "the traces"
    return (
        "The judge is not sent the system prompt, so state here any rule that it needs. "
        f"No score changes yet. Label it, then measure the judge in Calibration, where G grades {graded}."
    )


def what_grading_changes(suite: Suite, rubric: str = "") -> str:
    joined = [suite.scenarios[name] for name in lacking(suite, rubric)]
    said = f"It joins the criteria of {counted(len(joined), 'scenario')}"
    if guardrails := sum(scenario.guardrail for scenario in joined):
        said += f" ({counted(guardrails, 'guardrail')})"
    return (
        f"{said}, at one more judge call a trial. New runs cannot be compared with the pin "
        "until Review (R) or `workbench regrade` has graded it again."
    )


def saved_message(rubric: NewRubric) -> str:
    said = f"Added the rubric {rubric.name}"
    if rubric.labels:
        said += f", with {counted(rubric.labels, 'picked label')}"
    said += "."
    if rubric.unreadable:
        said += f" {counted(rubric.unreadable, 'marked trace')} could not be read, and gave no label."
    if rubric.left_out is not None:
        said += f" {listed_message(rubric.left_out)}"
    return said


def listed_message(left_out: Sequence[str]) -> str:
    if left_out:
        return (
            f"These rows of tables name their own rubrics, so add it to them there: {listed(left_out)}. "
            "Review (R) regrades the stored runs."
        )
    return "Every scenario lists it. Review (R) regrades the stored runs."

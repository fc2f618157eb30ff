"""What a regrade would take and change, and what it did."""

from collections.abc import Iterator, Sequence

from workbench.errors import counted, listed
from workbench.grading.regrade import Regraded, RegradePlan
from workbench.records.manifest import NATIVE
from workbench.report.styles import counts_text, dollars, number


def calls_text(calls: int, cost: float | None) -> str:
    price = "cost unknown" if cost is None else f"about {dollars(cost)}"
    return f"This needs at most {counted(calls, 'judge call')} ({price}). The agent is not called."


def plan_question(plans: Sequence[RegradePlan]) -> str:
    verb = "Grade" if all(plan.run.is_unscored for plan in plans) else "Regrade"
    return f"{verb} {' and '.join(plan.run.name for plan in plans)}?"


def plan_text(plan: RegradePlan) -> str:
    return "\n".join(_plan_lines(plan))


def _plan_lines(plan: RegradePlan) -> Iterator[str]:
    run = plan.run
    by = f"{plan.suite.name}, as it now stands"
    if rubrics := plan.request.rubrics:
        by = f"{counted(len(rubrics), 'rubric')} of {plan.suite.name}: {listed(rubrics)}"
    yield f"Its {counted(run.counts.landed, 'trial')} will be graded by {by}."
    if plan.preview.judge:
        yield f"The judge is {plan.preview.judge}{' (simulated)' if plan.preview.judge_simulated else ''}."
    if plan.calls:
        yield calls_text(plan.calls, plan.cost)
    else:
        yield "This needs no judge call, and the agent is not called."
    if run.manifest.source != NATIVE and run.grading.suite is None and run.counts.graded:
        yield ""
        yield (
            f"This replaces the scores from its file (mean {number(run.mean)}) in every view and comparison. "
            "To have those back, import the file again."
        )
    if plan.may_move_a_pin:
        yield ""
        yield "It is pinned, so the baseline moves to the new grades."


def regraded_text(result: Regraded) -> str:
    run = result.after
    said = f"Graded {run.name}: {counts_text(run.counts, run.planned).plain}."
    if result.before.mean is not None:
        said += f" Mean {number(result.before.mean)} → {number(run.mean)}."
    if result.pin_moved:
        said += " Its pin moved to the new grading."
    return " ".join([said, *run.grading.notes])

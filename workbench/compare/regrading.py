"""The remedy of regrading, as a step and as the command that takes it."""

from shlex import join

from workbench.compare.reason import Fix
from workbench.records.run import Run


def regrade_like(run: Run, other: Run) -> Fix:
    """Grades an import as the other run was graded."""
    criteria = list(other.grading.expected.values())
    rubrics = ()
    if criteria and criteria[0].keys() == {"rubrics"} and all(each == criteria[0] for each in criteria):
        rubrics = tuple(criteria[0]["rubrics"])
    return Fix("regrade", (run,), suite=other.grading.suite, rubrics=rubrics)


def regrade_command(fix: Fix) -> str:
    words = ["workbench", "regrade", *(run.id for run in fix.runs)]
    if fix.judge:
        words += ["--judge", fix.judge]
    if fix.suite:
        words += ["--suite", fix.suite]
    for rubric in fix.rubrics:
        words += ["--rubric", rubric]
    return join(words)

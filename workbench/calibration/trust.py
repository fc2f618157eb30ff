"""What a comparison must say about the judge that it rests on. No model is called."""

from collections.abc import Iterator

from workbench.calibration.calibrate import POOR_KAPPA
from workbench.calibration.evidence import JudgedExample, as_stored, consensus, measure
from workbench.errors import counted, explain, listed
from workbench.grading.judge import cached_verdicts
from workbench.records.run import Run
from workbench.store.labels import read_sound_labels
from workbench.workspace.root import Workspace


def trust_notes(workspace: Workspace | None, run: Run) -> Iterator[str]:
    judge, suite = run.grading.judge, run.grading.suite
    if judge and not (workspace and suite):
        yield f"This rests on the judge {judge}, which has no labels here to check it against."
    if not (judge and workspace and suite and run.grading.rubrics):
        return
    # Labels only inform a note, so no fault in them may stop a verdict.
    try:
        labels, faults = read_sound_labels(workspace.root / "suites" / suite)
    except OSError as error:
        yield f"The judge {judge} is unchecked, since its labels cannot be read: {explain(error)}"
        return
    if faults:
        yield f"The check of the judge leaves out {counted(len(faults), 'line')} of labels: {faults[0]}"
    unlabelled, unmeasured = [], []
    for name, rubric in run.grading.rubrics.items():
        examples = consensus(labels, name)
        judged = as_stored(examples, judge, rubric.text, run.grading.judge_settings, run.grading.judge_code)
        known = {each.example.id for each in judged}
        rest = [each for each in examples if each.example.id not in known]
        cached = cached_verdicts(workspace, run.grading, rubric.text, [each.trace for each in rest])
        judged += [
            JudgedExample(each, *verdict) for each, verdict in zip(rest, cached, strict=True) if verdict
        ]
        result = measure(judged)
        if not examples:
            unlabelled.append(name)
        elif result is None or result.kappa is None:
            unmeasured.append(name)
        elif result.kappa < POOR_KAPPA:
            yield (
                f"This rests on the judge {judge}, whose agreement with the labels on {name} is poor "
                f"(kappa {result.kappa:.2f}, {result.n} labels). See `workbench calibrate {suite}`."
            )
    if unlabelled:
        yield (
            f"This rests on the judge {judge}, which has no labels on {listed(unlabelled)}. "
            f"Run `workbench label {suite}`."
        )
    if unmeasured:
        yield (
            f"The judge {judge} is not yet measured on {listed(unmeasured)}. "
            f"Run `workbench calibrate {suite}`."
        )

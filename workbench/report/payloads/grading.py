"""The JSON of labels, of a judge's calibration, of a review and of a regrade."""

from typing import TYPE_CHECKING

from workbench.report.payloads.parts import Json, ci_payload
from workbench.report.payloads.workspace import regrade_payload

# Every command loads this package, and most need none of these.
if TYPE_CHECKING:
    from workbench.calibration.calibrate import FamilyLean, JudgeReport
    from workbench.calibration.correction import Corrected
    from workbench.calibration.evidence import JudgedExample
    from workbench.calibration.label_tables import ImportedLabels
    from workbench.calibration.noise import JudgeNoise
    from workbench.grading.regrade import Regraded
    from workbench.review.changes import Change
    from workbench.review.effects import Comparisons, Review
    from workbench.review.flips import Flip, RunEffect
    from workbench.review.labels import AgreementChange, LabelEffect
    from workbench.stats.agreement import Agreement
    from workbench.tasks.calibrating import SuiteCalibration, TableCalibration
    from workbench.tasks.labelling import ListedLabel


def imported_labels_payload(imported: "ImportedLabels") -> Json:
    return {"added": imported.added, "left_out": imported.left_out}


def labels_payload(labels: "list[ListedLabel]") -> Json:
    return {"labels": [_label(each) for each in labels]}


def _label(listed: "ListedLabel") -> Json:
    label = listed.label
    example = label.example
    return {
        "id": example.id,
        "rubric": example.rubric,
        "run": example.run,
        "scenario": example.scenario,
        "trial": example.trial,
        "label": label.passed,
        "blind": label.first_answer,
        "note": label.note,
        "author": label.author,
        "changed_by": label.changed_by,
        "at": label.at,
        "selection": example.selection,
        "held_out": example.is_test_case,
        "stale": listed.is_stale,
    }


def table_calibration_payload(table: "TableCalibration") -> Json:
    return {**_agreement(table.agreement), "left_out": table.left_out, "exit_code": table.exit_code}


def suite_calibration_payload(calibration: "SuiteCalibration") -> Json:
    return {
        "reports": [report_payload(report) for report in calibration.reports],
        "exit_code": calibration.exit_code,
    }


def agreement_payload(result: "Agreement | None") -> Json | None:
    return _agreement(result) if result else None


def report_payload(report: "JudgeReport") -> Json:
    return {
        "rubric": report.rubric,
        "judge": report.judge,
        "simulated": report.simulated,
        "unjudged": report.unjudged,
        "stale_labels": report.stale_labels,
        "agreement": agreement_payload(report.agreement),
        "held_out": agreement_payload(report.held_out),
        "blind": agreement_payload(report.blind),
        "tuning_labels": report.tuning_labels,
        "picked": {"n": len(report.picked), "agreeing": sum(each.agrees for each in report.picked)},
        "counts": [{"run": each.run, "failed": each.failed, "judged": each.judged} for each in report.counts],
        "between_labellers": agreement_payload(report.between_labellers),
        "by_family": {family: _agreement(result) for family, result in report.by_family.items()},
        "lean": _lean(report.lean),
        "noise": _noise(report.noise),
        "corrected": _corrected(report.corrected),
        "disagreements": [_disagreement(each) for each in report.disagreements],
    }


def review_payload(review: "Review", plan: "Review", *, accepted: bool, commit: str | None) -> Json:
    """`plan` is the review from before any judge was called, so it has the calls and their cost."""
    return {
        "against": review.edit.against,
        "changes": [_change(change) for change in review.edit.changes],
        "flips": [_flip(flip) for flip in review.flips],
        "runs": [_run_effect(effect) for effect in review.runs],
        "verdict": _verdicts(review.comparisons),
        "labels": [_label_effect(labels) for labels in review.labels],
        "notes": review.notes,
        "calls": plan.calls_needed,
        "cost": plan.cost,
        "finished": not review.calls_needed,
        "accepted": accepted,
        "commit": commit,
    }


def regraded_runs_payload(results: "list[Regraded]") -> Json:
    return {"runs": [regrade_payload(result) for result in results]}


def _agreement(result: "Agreement") -> Json:
    return {
        "n": result.n,
        "tp": result.tp,
        "fp": result.fp,
        "fn": result.fn,
        "tn": result.tn,
        "kappa": result.kappa,
        "kappa_ci": result.kappa_ci,
        "tpr": result.tpr,
        "tpr_ci": result.tpr_ci,
        "tnr": result.tnr,
        "tnr_ci": result.tnr_ci,
        "leniency": result.leniency,
        "leniency_ci": result.leniency_ci,
        "weighted": result.weighted,
        "more_labels": result.more_labels,
    }


def _lean(lean: "FamilyLean | None") -> Json | None:
    if lean is None:
        return None
    return {
        "lenient_to": lean.lenient_to,
        "compared_with": lean.compared_with,
        "points": lean.points,
        "ci": lean.ci,
    }


def _noise(noise: "JudgeNoise | None") -> Json | None:
    if noise is None:
        return None
    return {
        "flip_rate": noise.flip_rate,
        "flip_rate_ci": noise.flip_rate_ci,
        "traces": noise.traces,
        "repeats": noise.repeats,
        "disagreement": noise.disagreement,
        "disagreement_ci": noise.disagreement_ci,
        "mde": noise.mde,
        "mde_cost": noise.mde_cost,
    }


def _corrected(corrected: "Corrected | None") -> Json | None:
    if corrected is None:
        return None
    rates = [
        {"run": rate.run, "judged": rate.judged, "rate": rate.estimate.delta, "ci": ci_payload(rate.estimate)}
        for rate in corrected.rates
    ]
    return {
        "rates": rates,
        "judged_delta": corrected.judged_delta,
        "delta": corrected.delta.delta if corrected.delta else None,
        "ci": ci_payload(corrected.delta),
    }


def _disagreement(judged: "JudgedExample") -> Json:
    return {
        "run": judged.example.run,
        "scenario": judged.example.scenario,
        "trial": judged.example.trial,
        "label": judged.labelled.passed,
        "reason": judged.reason,
        "held_out": judged.example.is_test_case,
    }


def _change(change: "Change") -> Json:
    return {"kind": change.kind, "name": change.name, "before": change.before, "after": change.after}


def _flip(flip: "Flip") -> Json:
    return {
        "run": flip.run.id,
        "scenario": flip.scenario,
        "trial": flip.trial,
        "criterion": flip.criterion,
        "before": flip.before,
        "after": flip.after,
        "reason_before": flip.reason_before,
        "reason": flip.reason,
    }


def _run_effect(effect: "RunEffect") -> Json:
    return {"run": effect.stored.id, "before": effect.before.mean, "after": effect.after.mean}


def _verdicts(comparisons: "Comparisons | None") -> Json | None:
    if comparisons is None:
        return None
    return {"before": comparisons.before.verdict, "after": comparisons.after.verdict}


def _label_effect(labels: "LabelEffect") -> Json:
    return {
        "rubric": labels.rubric,
        "fixed": len(labels.fixed),
        "broken": len(labels.broken),
        "tuning": _agreement_change(labels.agreement(held_out=False)),
        "held_out": _agreement_change(labels.agreement(held_out=True)),
    }


def _agreement_change(change: "AgreementChange") -> Json:
    return {"before": agreement_payload(change.before), "after": agreement_payload(change.after)}

"""The JSON of a judge's calibration and of a review."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from workbench.report.payloads.parts import Json, ci_payload

if TYPE_CHECKING:
    from workbench.calibration.calibrate import JudgeReport
    from workbench.review.effects import Review
    from workbench.stats.agreement import Agreement


def agreement_payload(result: "Agreement | None") -> Json | None:
    return {"n": result.n, **asdict(result), "more_labels": result.more_labels} if result else None


def report_payload(report: "JudgeReport") -> Json:
    noise, corrected = report.noise, report.corrected
    return {
        **{
            name: getattr(report, name)
            for name in ("rubric", "judge", "simulated", "unjudged", "stale_labels")
        },
        **{
            name: agreement_payload(getattr(report, name))
            for name in ("agreement", "held_out", "between_labellers")
        },
        "by_family": {family: agreement_payload(result) for family, result in report.by_family.items()},
        "lean": asdict(report.lean) if report.lean else None,
        "noise": {"flip_rate": noise.flip_rate, "flip_rate_ci": noise.flip_rate_ci, **asdict(noise)}
        if noise
        else None,
        "corrected": corrected
        and {
            "rates": [
                {"run": r.run, "judged": r.judged, "rate": r.estimate.delta, "ci": ci_payload(r.estimate)}
                for r in corrected.rates
            ],
            "judged_delta": corrected.judged_delta,
            "delta": corrected.delta.delta if corrected.delta else None,
            "ci": ci_payload(corrected.delta),
        },
        "disagreements": [
            {
                "run": e.example.run,
                "scenario": e.example.scenario,
                "trial": e.example.trial,
                "label": e.labelled.passed,
                "reason": e.reason,
            }
            for e in report.disagreements
        ],
    }


def review_payload(review: "Review") -> Json:
    return {
        "against": review.edit.against,
        "changes": [asdict(change) for change in review.edit.changes],
        "flips": [vars(flip) | {"run": flip.run.id} for flip in review.flips],
        "runs": [
            {"run": each.stored.id, "before": each.before.mean, "after": each.after.mean}
            for each in review.runs
        ],
        "verdict": review.comparisons
        and {"before": review.comparisons[0].verdict, "after": review.comparisons[1].verdict},
        "labels": [
            {"rubric": labels.rubric, "fixed": len(labels.moved(True)), "broken": len(labels.moved(False))}
            | {
                part: dict(
                    zip(("before", "after"), map(agreement_payload, labels.agreement(held_out)), strict=True)
                )
                for part, held_out in (("tuning", False), ("held_out", True))
            }
            for labels in review.labels
        ],
        "notes": review.notes,
    }

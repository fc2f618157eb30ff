"""The JSON that commands print. Fields are a contract: add to them, and never rename or remove one."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from workbench.compare.comparison import Comparison
from workbench.compare.power import Power
from workbench.compare.profile import Profile
from workbench.errors import WorkbenchError
from workbench.records.chat import (
    to_chat,
)
from workbench.records.run import Run
from workbench.stats.estimate import Estimate, attainable
from workbench.tasks.listing import RunEntry
from workbench.tasks.run_report import RunReport

if TYPE_CHECKING:
    from workbench.calibration.calibrate import JudgeReport
    from workbench.compare.speed import Speed
    from workbench.grading.regrade import Regraded
    from workbench.review.effects import Review
    from workbench.stats.agreement import Agreement

Json = dict[str, Any]


def run_payload(report: RunReport) -> Json:
    run = report.run
    return _arm(run, run.mean) | {
        "exit_code": report.exit_code,
        "scenarios": [
            {
                "id": name,
                "mean": result.mean,
                "graded": len(result.scores),
                "guardrail": result.scenario.guardrail,
            }
            for name, result in run.results.items()
        ],
        "alarms": [asdict(alarm) for alarm in report.alarms],
        **_profile(report.profile),
        "notes": report.notes if report.comparison else [*report.why_no_verdict, *report.notes],
        "comparison": comparison_payload(report) if report.comparison else None,
    }


def comparison_payload(report: RunReport) -> Json:
    """For a run with no baseline, a refusal."""
    comparison = report.comparison
    estimate, pairing = (
        comparison.estimate if comparison else None,
        comparison.pairing if comparison else report.pairing,
    )
    before, after = comparison.means if comparison else (None, report.run.mean)
    profile = report.baseline_profile
    return {
        "verdict": comparison.verdict if comparison else "refused",
        "exit_code": report.comparison_exit_code,
        "reasons": report.why_no_verdict,
        "method": estimate.method if estimate else None,
        "delta": estimate.delta if estimate else None,
        "ci": _ci(estimate),
        "p_superiority": estimate.p_superiority if estimate else None,
        "mde": attainable(estimate.mde) if estimate else None,
        "baseline": _arm(report.baseline, before) | (_profile(profile) if profile else {})
        if report.baseline
        else None,
        "candidate": _arm(report.run, after) | _profile(report.profile),
        "scenarios": len(pairing.scored),
        "clusters": len(pairing.sizes),
        "effective_clusters": pairing.effective_clusters,
        "alarms": [asdict(alarm) for alarm in report.alarms],
        "tags": _tags(comparison) if comparison else [],
        "speed": _speed(comparison.speed) if comparison and comparison.speed else None,
        "advice": comparison.advice if comparison else None,
        "stopped_early": bool(comparison and comparison.stopped_early),
        "added": comparison.added if comparison else [],
        "removed": comparison.removed if comparison else [],
        "changed": [
            {"id": pair.id, "delta": pair.delta, "reason": pair.reason}
            for pair in sorted(pairing.scored if estimate else [], key=lambda pair: (pair.delta, pair.id))
            if pair.delta
        ],
        "notes": report.notes,
    }


def no_baseline_payload(reason: str) -> Json:
    """For a run that never began, since it had to have a baseline."""
    return {
        "run": None,
        "verdict": "refused",
        "exit_code": 2,
        "reasons": [reason],
        "notes": [reason],
        "comparison": None,
    }


def trials_payload(run: Run, scenario: str) -> list[Json]:
    trials = []
    for number, grade in run.results[scenario].grades.items() if scenario in run.results else ():
        try:
            messages = [to_chat(message) for message in run.trace(scenario, number).messages]
        except (WorkbenchError, KeyError):
            messages = None
        criteria = [asdict(criterion) for criterion in grade.criteria]
        trials.append(
            {"trial": number, "outcome": grade.outcome, "score": grade.score, "error": grade.error or None}
            | {"criteria": criteria, "messages": messages}
        )
    return trials


def entry_payload(entry: RunEntry) -> Json:
    manifest, summary = entry.run.manifest, entry.run.summary
    return {
        "run": manifest.id,
        **{
            name: getattr(manifest, name)
            for name in ("name", "suite", "model", "created", "git_sha", "git_dirty")
        },
        "simulated": entry.run.is_simulated,
        "state": entry.run.state,
        "pinned": entry.pinned,
        "mean": summary.mean,
        "counts": asdict(summary.counts),
        "planned": summary.planned,
        "baseline": entry.baseline.id if entry.baseline else None,
        "refusal": entry.refusal or None,
    }


def regrade_payload(result: "Regraded") -> Json:
    changes = {
        "grading": result.after.grading_id,
        "mean_before": result.before.mean,
        "pin_moved": result.pin_moved,
    }
    return _arm(result.after, result.after.mean) | changes


def power_payload(power: Power) -> Json:
    return {
        "effect": power.effect,
        "mde": power.now.mde,
        "floor": attainable(power.noise.floor),
        "best_case": power.best_case,
        "now": asdict(power.now),
        "by_trials": asdict(power.by_trials) if power.by_trials else None,
        "by_clusters": asdict(power.by_clusters) if power.by_clusters else None,
        "advice": " ".join(power.sentences),
    }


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
                {"run": r.run, "judged": r.judged, "rate": r.estimate.delta, "ci": _ci(r.estimate)}
                for r in corrected.rates
            ],
            "judged_delta": corrected.judged_delta,
            "delta": corrected.delta.delta if corrected.delta else None,
            "ci": _ci(corrected.delta),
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


def _arm(run: Run, mean: float | None) -> Json:
    manifest = run.manifest
    return {
        "run": run.id,
        "mean": mean,
        **{name: getattr(manifest, name) for name in ("name", "suite", "model", "git_sha", "git_dirty")},
        "judge": run.grading.judge,
        "simulated": run.is_simulated,
        "state": run.state,
        "counts": asdict(run.counts),
        "planned": run.planned,
    }


def _profile(profile: Profile) -> Json:
    return {
        "pass_hat_k": profile.pass_hat_k,
        "flaky": profile.flaky,
        "criteria": [
            asdict(rate) | {"rate": rate.rate, "about": rate.about} for rate in profile.criteria.values()
        ],
        "spend": {"agent": asdict(profile.agent), "judge": asdict(profile.judge)},
    }


def _tags(comparison: Comparison) -> list[Json]:
    shown = ("tag", "delta", "flagged", "targeted", "scenarios", "clusters")
    return [
        {name: getattr(tag, name) for name in shown} | {"ci": _ci(tag.estimate)} for tag in comparison.tags
    ]


def _speed(speed: "Speed") -> Json:
    measures = {
        name: measure and {"baseline": measure.baseline, "candidate": measure.candidate}
        for name, measure in speed.measures.items()
    }
    intervals = {name: measure.ci for name, measure in speed.measures.items() if measure and measure.ci}
    return {**measures, "drift": speed.drift, "delta_ci": intervals, "note": speed.note}


def _ci(estimate: Estimate | None) -> list[float] | None:
    return [estimate.low, estimate.high] if estimate else None

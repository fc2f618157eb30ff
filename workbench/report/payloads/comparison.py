"""The JSON of a comparison."""

from typing import TYPE_CHECKING

from workbench.compare.comparison import Comparison
from workbench.compare.pairing import Pairing
from workbench.compare.rounds import rounds_done
from workbench.report.payloads.parts import Json, alarm_payload, arm_payload, ci_payload, profile_payload
from workbench.stats.estimate import Estimate, attainable
from workbench.tasks import exit_codes
from workbench.tasks.run_report import RunReport

if TYPE_CHECKING:
    from workbench.compare.speed import Measure, Speed


def comparison_payload(report: RunReport) -> Json:
    """For a run with no baseline, a refusal."""
    comparison = report.comparison
    if comparison:
        estimate = comparison.estimate
        pairing = comparison.pairing
        baseline_mean, candidate_mean = comparison.means
    else:
        estimate = None
        pairing = report.pairing
        baseline_mean = None
        candidate_mean = report.run.mean
    return {
        "verdict": comparison.verdict if comparison else "refused",
        "exit_code": report.comparison_exit_code,
        "reasons": report.why_no_verdict,
        **_estimate(estimate),
        "baseline": _baseline(report, baseline_mean),
        "candidate": arm_payload(report.run, candidate_mean) | profile_payload(report.profile),
        "scenarios": len(pairing.scored),
        "clusters": len(pairing.sizes),
        "effective_clusters": pairing.effective_clusters,
        "alarms": [alarm_payload(alarm) for alarm in report.alarms],
        **_findings(comparison),
        **_answers(report),
        "changed": _changed(pairing) if estimate else [],
        "notes": report.notes,
    }


def not_run_payload(reason: str) -> Json:
    """For a run that never began, since it could have had no verdict."""
    return {
        "run": None,
        "verdict": "refused",
        "exit_code": exit_codes.CANNOT_COMPARE,
        "reasons": [reason],
        "notes": [reason],
        "comparison": None,
    }


def _estimate(estimate: Estimate | None) -> Json:
    if estimate is None:
        return {"method": None, "delta": None, "ci": None, "p_superiority": None, "mde": None}
    return {
        "method": estimate.method,
        "delta": estimate.delta,
        "ci": ci_payload(estimate),
        "p_superiority": estimate.p_superiority,
        "mde": attainable(estimate.mde),
    }


def _baseline(report: RunReport, mean: float | None) -> Json | None:
    if report.baseline is None:
        return None
    payload = arm_payload(report.baseline, mean)
    if report.baseline_profile:
        payload |= profile_payload(report.baseline_profile)
    return payload


def _findings(comparison: Comparison | None) -> Json:
    if comparison is None:
        return {"tags": [], "speed": None, "advice": None, "stopped_early": False, "added": [], "removed": []}
    return {
        "tags": _tags(comparison),
        "speed": _speed(comparison.speed) if comparison.speed else None,
        "advice": comparison.advice,
        "stopped_early": bool(comparison.stopped_early),
        "added": comparison.added,
        "removed": comparison.removed,
    }


def _answers(report: RunReport) -> Json:
    comparison = report.comparison
    answers: Json = {"scope": None, "margin": None, "rounds": None, "budgets": []}
    if rounds := report.run.manifest.rounds:
        answers["rounds"] = {"run": rounds_done(report.run), "planned": rounds.planned, "saved": rounds.saved}
    if comparison is None:
        return answers
    answers["scope"] = comparison.scope if comparison.estimate else comparison.options.scope or "similar"
    if margin := comparison.margin:
        answers["margin"] = {
            "points": margin.points,
            "passed": margin.passed,
            "loss_ruled_out": margin.loss_ruled_out,
        }
    answers["budgets"] = [
        {"driver": budget.driver, "limit": budget.limit, "rise": budget.rise, "exceeded": budget.exceeded}
        for budget in comparison.budgets
    ]
    return answers


def _changed(pairing: Pairing) -> list[Json]:
    worst_first = sorted(pairing.scored, key=lambda pair: (pair.delta, pair.id))
    return [{"id": pair.id, "delta": pair.delta, "reason": pair.reason} for pair in worst_first if pair.delta]


def _tags(comparison: Comparison) -> list[Json]:
    return [
        {
            "tag": tag.tag,
            "delta": tag.delta,
            "flagged": tag.flagged,
            "targeted": tag.targeted,
            "scenarios": tag.scenarios,
            "clusters": tag.clusters,
            "ci": ci_payload(tag.estimate),
        }
        for tag in comparison.tags
    ]


def _speed(speed: "Speed") -> Json:
    measures = {
        "round_trips": speed.measures["round_trips"],
        "input_tokens": speed.measures["input_tokens"],
        "output_tokens": speed.measures["output_tokens"],
        "tool_seconds": speed.measures["tool_seconds"],
        "cost": speed.measures["cost"],
        "tokens_per_second": speed.measures["tokens_per_second"],
        "normalized_seconds": speed.measures["normalized_seconds"],
        "wall_seconds": speed.measures["wall_seconds"],
    }
    means = {key: _measure(measure) for key, measure in measures.items()}
    intervals = {key: measure.ci for key, measure in measures.items() if measure and measure.ci}
    return {**means, "drift": speed.drift, "delta_ci": intervals, "note": speed.note}


def _measure(measure: "Measure | None") -> Json | None:
    if measure is None:
        return None
    return {"baseline": measure.baseline, "candidate": measure.candidate}

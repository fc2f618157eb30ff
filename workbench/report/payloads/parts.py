"""The parts that several payloads share."""

from typing import Any

from workbench.compare.pairing import Alarm
from workbench.compare.profile import CriterionRate, Profile, Spend
from workbench.records.run import Counts, Run
from workbench.stats.estimate import Estimate

Json = dict[str, Any]


def arm_payload(run: Run, mean: float | None) -> Json:
    """In a comparison the mean is of the shared scenarios, so it may not be the run's own."""
    manifest = run.manifest
    return {
        "run": run.id,
        "mean": mean,
        "name": manifest.name,
        "suite": manifest.suite,
        "model": manifest.model,
        "git_sha": manifest.git_sha,
        "git_dirty": manifest.git_dirty,
        "judge": run.grading.judge,
        "user": manifest.user.model if manifest.user else None,
        "simulated": run.is_simulated,
        "state": run.state,
        "counts": counts_payload(run.counts),
        "planned": run.planned,
    }


def counts_payload(counts: Counts) -> Json:
    return {
        "passed": counts.passed,
        "failed": counts.failed,
        "errored": counts.errored,
        "skipped_same_family": counts.skipped_same_family,
        "unscored": counts.unscored,
    }


def alarm_payload(alarm: Alarm) -> Json:
    return {"scenario": alarm.scenario, "score": alarm.score, "reason": alarm.reason}


def ci_payload(estimate: Estimate | None) -> list[float] | None:
    if estimate:
        return [estimate.low, estimate.high]
    return None


def profile_payload(profile: Profile) -> Json:
    return {
        "pass_hat_k": profile.pass_hat_k,
        "flaky": profile.flaky,
        "criteria": [_criterion_rate(rate) for rate in profile.criteria.values()],
        "spend": {
            "agent": _spend(profile.agent),
            "judge": _spend(profile.judge),
            "user": _spend(profile.user),
        },
    }


def _criterion_rate(rate: CriterionRate) -> Json:
    return {
        "name": rate.name,
        "passed": rate.passed,
        "decided": rate.decided,
        "rate": rate.rate,
        "about": rate.about,
    }


def _spend(spend: Spend) -> Json:
    return {"tokens": spend.tokens, "cost": spend.cost}

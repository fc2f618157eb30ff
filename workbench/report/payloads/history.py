"""The JSON of a suite's history."""

from workbench.report.payloads.parts import Json, ci_payload
from workbench.tasks.history import History, HistoryEntry, SinceFirstPin


def history_payload(history: History) -> Json:
    added_up = history.added_up
    since = None
    if added_up and added_up.since_first_pin:
        since = {"run": added_up.run.id, **_since(added_up.since_first_pin)}
    return {
        "suite": history.suite,
        "runs": [_entry(entry) for entry in history.entries],
        "since_first_pin": since,
        "problems": history.problems,
    }


def _entry(entry: HistoryEntry) -> Json:
    manifest = entry.run.manifest
    standing = entry.standing
    estimate = standing.estimate
    return {
        "run": manifest.id,
        "name": manifest.name,
        "note": entry.run.note or None,
        "created": manifest.created,
        "model": manifest.model,
        "git_sha": manifest.git_sha,
        "git_dirty": manifest.git_dirty,
        "simulated": entry.run.is_simulated,
        "state": entry.run.state,
        "mean": entry.run.summary.mean,
        "cost_per_trial": standing.cost,
        "pinned": entry.is_pinned,
        "pinned_at": entry.pinned_at,
        "baseline": entry.baseline.id if entry.baseline else None,
        "verdict": standing.verdict,
        "outcome": standing.outcome,
        "delta": estimate.delta if estimate else None,
        "ci": ci_payload(estimate),
        "method": estimate.method if estimate else None,
        "scope": estimate.scope if estimate else None,
        "refusal": standing.refusal or None,
        "break": entry.changed or None,
        "since_first_pin": _since(entry.since_first_pin) if entry.since_first_pin else None,
    }


def _since(since: SinceFirstPin) -> Json:
    return {
        "baseline": since.pin.id,
        "verdict": since.verdict,
        "delta": since.estimate.delta,
        "ci": ci_payload(since.estimate),
    }

"""The JSON of the list of runs."""

from workbench.report.payloads.parts import Json, counts_payload
from workbench.tasks.listing import RunEntry, RunList


def runs_payload(runs: RunList, leaderboard: list[list[RunEntry]] | None = None) -> Json:
    payload: Json = {"runs": [entry_payload(entry) for entry in runs.entries], "problems": runs.problems}
    if leaderboard is not None:
        payload["leaderboard"] = [[entry.run.id for entry in group] for group in leaderboard]
    return payload


def entry_payload(entry: RunEntry) -> Json:
    manifest = entry.run.manifest
    summary = entry.run.summary
    return {
        "run": manifest.id,
        "name": manifest.name,
        "suite": manifest.suite,
        "model": manifest.model,
        "created": manifest.created,
        "git_sha": manifest.git_sha,
        "git_dirty": manifest.git_dirty,
        "simulated": entry.run.is_simulated,
        "state": entry.run.state,
        "pinned": entry.pinned,
        "note": entry.run.note or None,
        "mean": summary.mean,
        "counts": counts_payload(summary.counts),
        "planned": summary.planned,
        "baseline": entry.baseline.id if entry.baseline else None,
        "refusal": entry.refusal or None,
    }

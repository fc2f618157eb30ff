"""Whether the finished part of a run is enough to stop on."""

from collections.abc import Collection

from workbench.compare.pairing import Pairing
from workbench.records.manifest import NATIVE
from workbench.records.run import FIRST_GRADING, Run, covers
from workbench.stats.sequential import is_clear_regression


def justifies_stopping(candidate: Run, baseline: Run, finished: Collection[str], least: float) -> bool:
    """Asked while the run goes, and again at each comparison, since the baseline may have been regraded."""
    regular = [result for result in candidate.results.values() if not result.scenario.guardrail]
    planned = sum(result.scenario.trials for result in regular if result.scenario.id in finished)
    if not planned:
        return False
    pairing = Pairing(candidate, baseline, only=finished)
    graded = pairing.candidate_trials
    share_done = len(finished) / len(regular)
    return covers(graded, planned, least) and is_clear_regression(pairing.scores, share_done)


def scenarios_stopped_on(candidate: Run, baseline: Run, least: float) -> set[str] | None:
    """The scenarios that an early stop rests on, if it was decided on these very scores."""
    manifest = candidate.manifest
    if manifest.ending is None or not manifest.ending.decided_on:
        return None
    # An export keeps no ids, so there the scores alone must justify the stop.
    is_as_decided = manifest.baseline == baseline.id and candidate.grading_id == FIRST_GRADING
    if manifest.source == NATIVE and not is_as_decided:
        return None
    finished = set(manifest.ending.decided_on)
    if justifies_stopping(candidate, baseline, finished, least):
        return finished
    return None

"""Whether the finished part of a run is enough to stop on."""

from collections.abc import Collection

from workbench.compare.pairing import Pairing
from workbench.records.run import Run, covers
from workbench.stats.sequential import is_clear_regression


def justifies_stopping(candidate: Run, baseline: Run, finished: Collection[str], least: float) -> bool:
    """Asked while the run goes, and again at each comparison, since the baseline may have been regraded."""
    regular = [result for result in candidate.results.values() if not result.scenario.guardrail]
    planned = sum(result.scenario.trials for result in regular if result.scenario.id in finished)
    if not planned:
        return False
    pairing = Pairing(candidate, baseline, only=finished)
    graded = sum(len(pair.scores[1]) for pair in pairing.scored)
    share_done = len(finished) / len(regular)
    return covers(graded, planned, least) and is_clear_regression(pairing.scores, share_done)

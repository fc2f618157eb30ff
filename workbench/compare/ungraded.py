"""The verdict a second time, with ungraded trials scored 0. Errors often strike the worst answers."""

from collections.abc import Collection

from workbench.compare.pairing import Pairing, ScenarioPair, group_by_links
from workbench.stats.estimate import Pair


class Zeroed:
    """The scores of both runs, with a 0 for each trial that errored.

    A trial that the candidate skipped, never reached or was filtered from counts as 0 too. In the baseline
    it does not, since that could only help the candidate.
    """

    def __init__(
        self,
        pairing: Pairing,
        only: Collection[str] | None,
        left_out: Collection[str],
        candidate_score: float = 0.0,
    ) -> None:
        """A full `candidate_score`, in the place of its zeros, gives the best case for the candidate."""
        self._candidate_score = candidate_score
        self.baseline_zeros = 0
        self.candidate_zeros = 0
        self._pairs: dict[str, ScenarioPair] = {}
        self._scores: dict[str, Pair] = {}
        for pair in pairing.pairs:
            if not pair.guardrail and (only is None or pair.id in only):
                self._add(pair, left_out)

    @property
    def zeros(self) -> int:
        return self.baseline_zeros + self.candidate_zeros

    def clusters(self) -> list[list[Pair]]:
        return [[self._scores[pair.id] for pair in group] for group in group_by_links(self._pairs)]

    def _add(self, pair: ScenarioPair, left_out: Collection[str]) -> None:
        if pair.baseline is None:
            return
        baseline_zeros = pair.baseline.errored
        if not baseline_zeros and not pair.baseline.scores:
            return
        if pair.candidate:
            candidate_scores = pair.candidate.scores
            candidate_zeros = max(0, pair.candidate.scenario.trials - len(candidate_scores))
        elif pair.id in left_out:
            candidate_scores = ()
            candidate_zeros = pair.baseline.scenario.trials
        else:
            return
        self.baseline_zeros += baseline_zeros
        self.candidate_zeros += candidate_zeros
        self._pairs[pair.id] = pair
        self._scores[pair.id] = (
            (0.0,) * baseline_zeros + pair.baseline.scores,
            tuple(sorted((self._candidate_score,) * candidate_zeros + candidate_scores)),
        )

"""Which scenarios a change fixed or broke."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from workbench.compare.pairing import Pairing, ScenarioPair
from workbench.records.run import ScenarioResult

Flip = Literal["fixed", "broke", "still_failing", "still_passing"]
FLIPS: tuple[Flip, ...] = get_args(Flip)


@dataclass
class Flips:
    """The scenarios that the verdict rests on, by what became of each."""

    scenarios: dict[Flip, list[str]] = field(default_factory=lambda: {flip: [] for flip in FLIPS})


def flip_of(pair: ScenarioPair) -> Flip | None:
    """Fixed is any gain, and broke any loss. None unless both arms are graded."""
    if pair.delta is None or pair.candidate is None:
        return None
    if pair.delta > 0:
        return "fixed"
    if pair.delta < 0:
        return "broke"
    if pair.candidate.first("failed"):
        return "still_failing"
    return "still_passing"


def flips_of(pairing: Pairing) -> Flips:
    flips = Flips()
    for pair in pairing.scored:
        if flip := flip_of(pair):
            flips.scenarios[flip].append(pair.id)
    return flips


def partial_flips(pairing: Pairing) -> int:
    """Of the fixed and the broken, those that did not go from always passing to always failing, or back."""
    whole = {(True, False), (False, True)}
    flipped = [pair for pair in pairing.scored if pair.delta]
    return sum({_outcomes(pair.baseline), _outcomes(pair.candidate)} != whole for pair in flipped)


def _outcomes(result: ScenarioResult | None) -> tuple[bool, bool]:
    """Whether a trial passed, and whether one failed."""
    assert result
    return result.first("passed") is not None, result.first("failed") is not None

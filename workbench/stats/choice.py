"""Which interval decides, and how several claims are corrected together."""

from collections.abc import Sequence
from typing import Literal

from workbench.stats.estimate import Method

BOOTSTRAP_FROM = 20
MethodChoice = Literal["auto", "bootstrap", "calibrated"]


def choose_method(choice: MethodChoice, effective_clusters: float) -> Method:
    if choice != "auto":
        return choice
    if round(effective_clusters, 1) >= BOOTSTRAP_FROM:
        return "bootstrap"
    return "calibrated"


def holm(p_values: Sequence[float], level: float = 0.05) -> list[bool]:
    """Which claims stand, with at most `level` chance that any of them is false."""
    stands = [False] * len(p_values)
    strongest_first = sorted(range(len(p_values)), key=lambda index: p_values[index])
    for rank, index in enumerate(strongest_first):
        if p_values[index] > level / (len(p_values) - rank):
            break
        stands[index] = True
    return stands

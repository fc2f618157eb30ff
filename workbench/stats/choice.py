"""Which interval decides, and how several claims are corrected together."""

from collections.abc import Sequence
from typing import Literal

from workbench.stats.estimate import Method

BOOTSTRAP_FROM = 20
MethodChoice = Literal["auto", "bootstrap", "calibrated"]


def choose_method(choice: MethodChoice, effective_clusters: float) -> Method:
    if choice != "auto":
        return choice
    return "bootstrap" if round(effective_clusters, 1) >= BOOTSTRAP_FROM else "calibrated"


def holm(p_values: Sequence[float], level: float = 0.05) -> list[bool]:
    """Which claims stand, with at most `level` chance that any of them is false."""
    stands = [False] * len(p_values)
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        if p_values[index] > level / (len(p_values) - rank):
            break
        stands[index] = True
    return stands

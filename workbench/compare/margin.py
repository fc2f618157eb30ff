"""The answer to --margin, and the warning that a suite is too small for one."""

from collections.abc import Sequence
from dataclasses import dataclass

from workbench.errors import counted
from workbench.records.manifest import StoredScenario
from workbench.stats.clusters import find_clusters
from workbench.stats.estimate import MIN_CLUSTERS, Scope
from workbench.stats.margin import MarginTest, narrowest_margin


@dataclass(frozen=True)
class Margin:
    """Whether the candidate is shown to be no more than `points` worse."""

    points: float
    passed: bool
    loss_ruled_out: float | None = None
    """Any loss beyond this. It is negative where even the worst case is a gain."""

    @classmethod
    def of(cls, test: MarginTest) -> "Margin":
        return cls(test.points, passed=test.passes, loss_ruled_out=min(100.0, -test.bounds.low))


def why_too_narrow(
    margin: float, sizes: Sequence[int], trials: int, scope: Scope, candidates: int = 1
) -> str | None:
    """For a margin that not even equal agents can pass. `trials` is a scenario's, in the arm with fewer."""
    if not sizes or (scope == "similar" and len(sizes) < MIN_CLUSTERS):
        return None  # They get no verdict at all, and are told so.
    narrowest = narrowest_margin(sizes, trials, scope, candidates)
    if margin > narrowest:
        return None
    among = "here" if candidates == 1 else f"among {candidates} candidates"
    said = f"Not even equal agents can pass a margin of {margin:g} points {among}: "
    loss = f"cannot rule out a loss of {min(narrowest, 100):.1f}"
    if scope == "suite":
        said += f"{counted(sum(sizes) * trials, 'trial')} {loss}."
        return f"{said} Widen the margin, or run more trials in both arms."
    said += f"{counted(len(sizes), 'cluster')} {loss} on other scenarios like these."
    said += " Widen the margin, or add scenarios."
    if trials < 2:
        return f"{said} --scope suite needs two trials a scenario, and a run here has only one."
    return f"{said} Or ask about exactly these, with --scope suite."


def cluster_sizes(scenarios: Sequence[StoredScenario]) -> list[int]:
    links = {scenario.id: scenario.links for scenario in scenarios if not scenario.guardrail}
    return [len(cluster) for cluster in find_clusters(links)]

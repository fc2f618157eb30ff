"""Too few clusters for an interval: a warning before a run, and a refusal after it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from workbench.compare.pairing import Pairing
from workbench.compare.reason import Reason, ReasonCode
from workbench.errors import counted, listed
from workbench.records.links import FIXTURE
from workbench.records.manifest import StoredScenario
from workbench.stats.clusters import find_clusters
from workbench.stats.estimate import MIN_CLUSTERS

_UNRELATED = "scenarios that share no fixture or variant group with the others."
_ON_THE_SUITE = "With two trials a scenario, --scope suite needs no clusters."


def too_few_clusters(pairing: Pairing) -> Iterator[Reason]:
    if shortfall := _shortfall(len(pairing.sizes)):
        text = f"The scenarios graded in both runs form {shortfall}."
        yield Reason(ReasonCode.TOO_FEW_CLUSTERS, text, f"Grade more, or add {_UNRELATED} {_ON_THE_SUITE}")


def cluster_warning(scenarios: Sequence[StoredScenario], *, is_filtered: bool) -> str | None:
    """For scenarios that the gate would refuse even with every trial graded."""
    links = {scenario.id: scenario.links for scenario in scenarios if not scenario.guardrail}
    shortfall = _shortfall(len(find_clusters(links)))
    if not shortfall:
        return None
    source = "the filter leaves" if is_filtered else "the suite has"
    scored = counted(len(links), "scenario")
    if len(links) < len(scenarios):
        scored += ", guardrails apart,"
    sentences = [f"This run cannot get a verdict: {source} {scored} in {shortfall}."]
    holders = Counter(link for held in links.values() for link in set(held))
    joining = sorted(link for link, count in holders.items() if count > 1)
    if joining:
        sentences.append(f"They are joined by {listed(joining)}.")
    if is_filtered:
        sentences.append("Loosen the filter.")
    else:
        sentences.append(f"Add {_UNRELATED}")
    if any(link.startswith(FIXTURE) for link in joining):
        sentences.append(
            "Or, if sharing a fixture does not make them pass or fail together, set cluster = false under it."
        )
    return " ".join(sentences)


def _shortfall(clusters: int) -> str | None:
    if clusters >= MIN_CLUSTERS:
        return None
    return f"{counted(clusters, 'cluster')}, and an interval needs {MIN_CLUSTERS}"

"""The JSON of a search."""

from typing import Any

from workbench.tasks.searching import Match, Search


def search_payload(search: Search, matches: list[Match]) -> dict[str, Any]:
    return {
        "traces": search.traces,
        "matches": [_match_payload(match) for match in matches],
        "unlisted": search.traces - len(matches),
        "runs": [{"run": count.id, "traces": count.traces} for count in search.counts],
        "notes": search.notes,
    }


def _match_payload(match: Match) -> dict[str, Any]:
    return {
        "run": match.run,
        "scenario": match.scenario,
        "trial": match.trial,
        "step": match.step,
        "excerpt": match.excerpt,
        "outcome": match.outcome,
        "source": match.passage.source,
        "name": match.passage.name or None,
    }

"""Faults that show in a suite's files alone."""

import re
from collections.abc import Iterator, Sequence
from statistics import median

from workbench.grading.checks.text import fold
from workbench.grading.values import Truth
from workbench.health.finding import Finding
from workbench.records.suite import Scenario
from workbench.records.trace import as_text
from workbench.stats.calibrated import effective_clusters
from workbench.stats.clusters import find_clusters
from workbench.stats.sequential import LARGEST_SHARE
from workbench.workspace.suite import Suite

_PERIOD = r"(?:week(?:end)?|month|quarter|year|(?:mon|tues|wednes|thurs|fri|satur|sun)day)"
_RELATIVE = re.compile(
    rf"\b(?:today|tonight|tomorrow|yesterday|(?:year|month|quarter).to.date|[ymq]td"
    rf"|(?:last|next|this|past) {_PERIOD}"
    rf"|(?:last|next|past) \w+ (?:day|week|month|year)s|\w+ (?:day|week|month|year)s? ago)\b(?! of\b)",
    re.IGNORECASE,
)
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")


def self_matches(scenario: Scenario, truths: Sequence[Truth]) -> Iterator[Finding]:
    """An answer that restates the question, or gives the truth, would trip its own exclusion."""
    expected = scenario.expected
    true_texts = [*(as_text(truth.truth) for truth in truths), *expected.contains, expected.equals or ""]
    for what, texts in (("question", scenario.input), ("truth", true_texts)):
        hits = [
            f"not_contains {each!r}"
            for each in expected.not_contains
            if any(fold(each) in fold(t) for t in texts)
        ]
        hits += [
            f"not_regex /{each}/"
            for each in expected.not_regex
            if any(t and re.search(each, t) for t in texts)
        ]
        for hit in hits:
            message = (
                f"{hit} matches the scenario's own {what}, so a right answer can fail. Narrow it, "
                f"or remove it."
            )
            yield Finding("self-match", message, scenario.id, evidence=[text for text in texts if text])


def relative_dates(suite: Suite) -> Iterator[Finding]:
    for scenario in suite.scenarios.values():
        said = " ".join(scenario.input)
        if (phrase := _RELATIVE.search(said)) and not _YEAR.search(f"{said} {suite.context(scenario)}"):
            message = (
                f"“{phrase[0]}” has no anchor, so its truth moves with the calendar. "
                f"Set anchor_date, or name the date."
            )
            yield Finding("relative-date", message, scenario.id, evidence=scenario.input)


def without_criteria(suite: Suite) -> Iterator[Finding]:
    for scenario in suite.scenarios.values():
        if not scenario.expected.written():
            yield Finding(
                "no-criteria",
                "It has no criteria, so any answer passes. Add some under expected.",
                scenario.id,
            )


def large_clusters(suite: Suite) -> Iterator[Finding]:
    clusters = find_clusters({s.id: s.links for s in suite.scenarios.values() if not s.guardrail})
    sizes = [len(cluster) for cluster in clusters]
    for cluster in clusters:
        stands_out = len(cluster) > LARGEST_SHARE * sum(sizes) and len(cluster) >= 2 * median(sizes)
        if len(cluster) > 1 and (stands_out or len(cluster) >= sum(sizes) / 2):
            links = sorted({link for name in cluster for link in suite.scenarios[name].links})
            message = (
                f"One cluster holds {len(cluster)} of {sum(sizes)} scenarios and so decides the verdict: "
                f"the suite has "
                f"only {effective_clusters(sizes):.1f} effective clusters. Split its fixtures, or add others."
            )
            yield Finding(
                "large-cluster", message, cluster[0], evidence=[f"joined by {link}" for link in links]
            )

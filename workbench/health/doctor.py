"""Examining a suite and its stored runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from workbench.grading.resources import open_resources
from workbench.grading.values import find_truths
from workbench.health import history, wording
from workbench.health.finding import Finding
from workbench.records.manifest import NATIVE
from workbench.records.run import Run
from workbench.store.catalog import Catalog
from workbench.store.reader import load_run
from workbench.workspace.load_suite import load_suite_at_head
from workbench.workspace.prompt_rules import rule_problems
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite
from workbench.workspace.weights import unmatched_weights

NEWEST_RUNS = 20


@dataclass(frozen=True)
class Health:
    suite: Suite
    runs: int
    simulated: bool
    findings: list[Finding]
    """The likeliest to spoil a verdict first."""

    @property
    def saturated(self) -> list[str]:
        return [
            finding.scenario for finding in self.findings if finding.kind == "saturated" and finding.scenario
        ]


async def examine(workspace: Workspace, suite: Suite) -> Health:
    listed = Catalog(workspace.runs).list().of_suite(suite.name)[:NEWEST_RUNS]
    runs = [load_run(run.folder) for run in listed]
    own_runs = [run for run in runs if run.manifest.source == NATIVE]
    excluding = [s for s in suite.scenarios.values() if s.expected.not_contains or s.expected.not_regex]
    async with open_resources(workspace) as resources:
        fixtures = await resources.fixtures(suite, excluding)
    findings = [
        *history.always_failing(suite, own_runs),
        *(found for s in excluding for found in wording.self_matches(s, find_truths(suite, s, fixtures))),
        *history.missing_tools(workspace, suite, own_runs),
        *_rubric_findings(suite, runs),
        *(Finding("unknown-weight", message) for message in unmatched_weights(suite)),
        *wording.large_clusters(suite),
        *wording.relative_dates(suite),
        *wording.without_criteria(suite),
        *history.noisy_patterns(suite, own_runs),
        *history.saturated(suite, own_runs),
    ]
    return Health(suite, len(runs), any(run.is_simulated for run in runs), findings)


def _rubric_findings(suite: Suite, runs: Sequence[Run]) -> Iterator[Finding]:
    earlier = [run.grading.rubrics for run in runs[:1]]
    if head := load_suite_at_head(suite.folder):
        earlier.append({name: rubric.stored() for name, rubric in head.rubrics.items()})
    problems = (problem for before in earlier or [{}] for problem in rule_problems(suite, before))
    for kind, rubric, message in dict.fromkeys(problems):
        yield Finding(kind, message, rubric=rubric)
    used = {name for scenario in suite.scenarios.values() for name in scenario.expected.rubrics}
    used |= {name for run in runs if run.manifest.source != NATIVE for name in run.grading.rubrics}
    for name in suite.rubrics:
        if name not in used:
            yield Finding(
                "unused-rubric", f"No scenario uses the rubric {name}. Use it, or delete it.", rubric=name
            )

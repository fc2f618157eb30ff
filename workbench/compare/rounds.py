"""Whether the rounds that a run has done are enough to stop on."""

from workbench.compare.comparison import Comparison
from workbench.compare.options import CompareOptions
from workbench.records.run import Run, covers
from workbench.stats.estimate import Estimate
from workbench.stats.rounds import RoundsRule


def deciding_interval(
    candidate: Run, baseline: Run, options: CompareOptions, done: int, *, is_paired: bool
) -> Estimate | None:
    """The interval to stop on, or None to go on.

    It asks the gate about the very run that a stop would store, so `compare` cannot say otherwise.
    """
    rounds = candidate.manifest.rounds
    assert rounds is not None
    candidate = candidate.as_if_planned(done)
    if is_paired:
        baseline = baseline.as_if_planned(done)
    # --allow-partial forgives an outage in a verdict, and is no reason to stop on one.
    growing = [candidate, baseline] if is_paired else [candidate]
    if not all(covers(run.counts.graded, run.planned, options.min_coverage) for run in growing):
        return None
    comparison = Comparison(candidate, baseline, options)
    estimate = comparison.estimate
    if estimate is None or comparison.verdict != estimate.verdict:
        return None
    if done == 1 and options.scope == "suite":
        return None
    if any(budget.is_in_doubt for budget in comparison.budgets):
        return None
    rule = RoundsRule(
        planned=rounds.planned,
        margin=options.margin or None,
        baseline_grows=is_paired,
        candidates=rounds.candidates,
    )
    if rule.outlook(comparison.pairing.scores, estimate, done) == "open":
        return None
    return estimate


def rounds_done(run: Run) -> int:
    """How many whole rounds have landed."""
    regular = [result for result in run.results.values() if not result.scenario.guardrail]
    return min((len(result.grades) for result in regular), default=0)


def calls_saved(run: Run, planned: int, done: int) -> int:
    """By stopping after `done` rounds. A paired baseline stops too."""
    scenarios = sum(not result.scenario.guardrail for result in run.results.values())
    arms = 2 if run.manifest.paired_with else 1
    return (planned - done) * scenarios * arms

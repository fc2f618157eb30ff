"""What a suite can detect, and what it would take to detect less."""

from dataclasses import dataclass

from workbench.compare.comparison import Comparison
from workbench.compare.pairing import Pairing
from workbench.errors import WorkbenchError, counted
from workbench.records.run import Run, mean_of
from workbench.records.trial import known_sum
from workbench.stats.choice import MethodChoice
from workbench.stats.estimate import MIN_CLUSTERS, attainable
from workbench.stats.power import Noise, split_noise


@dataclass(frozen=True)
class Design:
    trials: int
    clusters: int
    scenarios: int
    mde: float | None
    """None where no change can be detected."""
    cost: float | None
    """Of running and grading both arms."""


@dataclass(frozen=True)
class Power:
    effect: float
    noise: Noise
    best_case: bool
    now: Design
    by_trials: Design | None
    by_clusters: Design | None
    ladder: list[Design]

    @property
    def sentences(self) -> list[str]:
        noise, effect = self.noise, f"{self.effect:g} points"
        if self.now.mde is not None and self.now.mde <= self.effect:
            said = [
                f"The suite already detects about {self.now.mde:.1f} points, so {effect} needs nothing more."
            ]
        else:
            said = [self._on_trials(effect)]
            if self.by_clusters:
                design = self.by_clusters
                said.append(
                    f"At {counted(design.trials, 'trial')}, "
                    f"{effect} needs about {design.clusters:,} clusters "
                    f"({design.scenarios:,} scenarios){_priced(design)}."
                )
        if self.best_case:
            said.append("This is a best case from one run: a real change also varies between scenarios.")
        elif noise.baseline_within:
            limit = attainable(noise.mde(trials=float("inf"), rerun_baseline=False))
            bound = "no change can be detected" if limit is None else f"the limit is {limit:.1f} points"
            said.append(f"Run both arms again: against this baseline as it is, {bound}.")
        return said

    def _on_trials(self, effect: str) -> str:
        if self.by_trials:
            return (
                f"Detecting {effect} needs about {self.by_trials.trials:,} trials "
                f"a scenario{_priced(self.by_trials)}."
            )
        if self.noise.floor is None:
            return (
                "With one trial a scenario, what more trials would buy is unknown. "
                "Run --trials 2 to find out."
            )
        if not self.noise.is_beyond_any_trials(self.effect):
            return f"These runs are too noisy to say whether more trials alone would detect {effect}."
        floor = attainable(self.noise.floor)
        reach = "detect nothing" if floor is None else f"reach only {floor:.1f}"
        return f"No number of trials will do for {effect}: endless trials {reach}."


def plan_power(
    candidate: Run, comparison: Comparison | None, effect: float, method: MethodChoice = "auto"
) -> Power:
    baseline = comparison.baseline if comparison else None
    pairing = comparison.pairing if comparison else Pairing(candidate, candidate)
    if len(pairing.sizes) < MIN_CLUSTERS:
        raise WorkbenchError(
            f"{candidate.name} has {counted(len(pairing.sizes), 'graded cluster')}, "
            f"and power needs {MIN_CLUSTERS}. "
            "Add scenarios, or finish grading."
        )
    noise = split_noise(pairing.scores, method)
    if not noise.between and not noise.within:
        raise WorkbenchError(
            f"{candidate.name} shows no noise to measure: its trials agree, or there is one a scenario. "
            "Run it with more --trials, or pass a --baseline that differs from it."
        )
    if comparison and comparison.estimate:
        noise = noise.scaled_to(comparison.estimate.mde)
    costs = [_cost_of_a_trial(run) for run in (candidate, baseline or candidate)]

    def design(trials: int, clusters: int) -> Design:
        scenarios = round(len(pairing.scored) * clusters / noise.clusters)
        cost = known_sum(cost and cost * trials * scenarios for cost in costs)
        mde = noise.mde(None if trials == usual else trials, clusters)
        return Design(trials, clusters, scenarios, attainable(mde), cost)

    usual = max(1, round(noise.trials))
    trials, clusters = noise.trials_for(effect), noise.clusters_for(effect)
    steps = [(1, 1), *([(2, 1), (4, 1)] if noise.within else []), (1, 2), (1, 4)]
    return Power(
        effect=effect,
        noise=noise,
        best_case=baseline is None,
        now=design(usual, noise.clusters),
        by_trials=design(trials, noise.clusters) if trials else None,
        by_clusters=design(usual, clusters) if clusters else None,
        ladder=[
            design(usual * more_trials, noise.clusters * more_clusters)
            for more_trials, more_clusters in steps
        ],
    )


def _cost_of_a_trial(run: Run) -> float | None:
    agent = [trial.cost for trial in run.trials() if trial.status == "completed"]
    judge = [grade.judge_cost for grade in run.grades()]
    return None if None in agent or None in judge else known_sum([mean_of(agent), mean_of(judge)])


def _priced(design: Design) -> str:
    return " (cost unknown)" if design.cost is None else f", about ${design.cost:,.2f} for both arms"

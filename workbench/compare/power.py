"""What a suite can detect, and what it would take to detect less."""

from dataclasses import dataclass

from workbench.compare.pairing import Pairing
from workbench.errors import WorkbenchError, counted
from workbench.records.run import Run, mean_of
from workbench.records.trial import known_sum
from workbench.stats.choice import MethodChoice
from workbench.stats.estimate import MIN_CLUSTERS, Estimate
from workbench.stats.power import Noise, split_noise

SMALL_EFFECT = 3.0
_AFFORDABLE_GROWTH = 10


@dataclass(frozen=True)
class Design:
    trials: int
    clusters: int
    scenarios: int
    mde: float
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
        if self.now.mde <= self.effect:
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
            limit = noise.mde(trials=float("inf"), rerun_baseline=False)
            said.append(
                f"Run both arms again: against this baseline as it is, the limit is {limit:.1f} points."
            )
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
        return f"No number of trials will do for {effect}: endless trials reach only {self.noise.floor:.1f}."


def plan_power(candidate: Run, baseline: Run | None, effect: float, method: MethodChoice = "auto") -> Power:
    pairing = Pairing(candidate, baseline or candidate)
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
    costs = [_cost_of_a_trial(run) for run in (candidate, baseline or candidate)]

    def design(trials: int, clusters: int) -> Design:
        scenarios = round(len(pairing.scored) * clusters / noise.clusters)
        cost = known_sum(cost and cost * trials * scenarios for cost in costs)
        return Design(
            trials, clusters, scenarios, noise.mde(None if trials == usual else trials, clusters), cost
        )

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


def advice(pairing: Pairing, estimate: Estimate, method: MethodChoice) -> str:
    """What to do about "no reliable change", in one sentence."""
    if estimate.mde is None:
        return "Add scenarios: these show no spread at all, so they cannot say how small a change would show."
    reach = max(-estimate.low, estimate.high)
    if reach <= SMALL_EFFECT:
        return (
            f"Accept that the effect is small: the interval rules out more "
            f"than {reach:.1f} points either way."
        )
    noise = split_noise(pairing.scores, method)
    if not noise.between and not noise.within:
        return (
            f"Add scenarios: every cluster moved alike, "
            f"and with so few a change under {estimate.mde:.1f} points could hide."
        )
    effect = min(max(abs(estimate.delta), SMALL_EFFECT), 0.9 * estimate.mde)
    trials, clusters = noise.trials_for(effect), noise.clusters_for(effect)
    if trials and noise.trials < trials <= _AFFORDABLE_GROWTH * noise.trials:
        return f"Run more trials: about {trials} a scenario, in both arms, would detect {effect:.1f} points."
    needed = f"about {max(clusters or 0, 2 * noise.clusters):,} clusters, up from {noise.clusters:,},"
    if noise.floor is not None and noise.floor > effect:
        return f"Add scenarios: {needed} would detect {effect:.1f} points, which no number of trials will."
    return f"Add scenarios: {needed} would detect {effect:.1f} points."


def _cost_of_a_trial(run: Run) -> float | None:
    agent = [trial.cost for trial in run.trials() if trial.status == "completed"]
    judge = [grade.judge_cost for grade in run.grades()]
    return None if None in agent or None in judge else known_sum([mean_of(agent), mean_of(judge)])


def _priced(design: Design) -> str:
    return " (cost unknown)" if design.cost is None else f", about ${design.cost:,.2f} for both arms"

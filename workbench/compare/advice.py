"""What to do about "no reliable change" or a margin that is not passed, in one sentence."""

from math import ceil

from workbench.compare.coverage import partial_remedy
from workbench.compare.gate import Gate
from workbench.compare.margin import Margin, why_too_narrow
from workbench.compare.pairing import Pairing
from workbench.stats.estimate import Estimate, attainable
from workbench.stats.margin import bounds
from workbench.stats.power import Noise, split_noise

SMALL_EFFECT = 3.0
_AFFORDABLE_GROWTH = 10


def advice(gate: Gate, estimate: Estimate) -> str:
    if gate.gain_rests_on_ungraded:
        return f"The gain may come from ungraded trials alone. {partial_remedy(gate.candidate)}"
    if estimate.reach <= SMALL_EFFECT:
        return _on_a_narrow_interval(gate.pairing, estimate)
    rounds = gate.candidate.manifest.rounds
    if rounds and rounds.saved:
        return "That is no proof of equality. To rule out a loss, run it with --margin."
    if estimate.scope == "suite":
        return _on_the_suite(gate.pairing, estimate)
    if estimate.mde is None:
        return "Add scenarios: these show no spread at all, so they cannot say how small a change would show."
    noise = split_noise(gate.pairing.scores, gate.options.method_choice).scaled_to(estimate.mde)
    if noise.is_zero:
        hidden = "any change"
        if attainable(estimate.mde):
            hidden = f"a change under {estimate.mde:.1f} points"
        return f"Add scenarios: every cluster moved alike, and with so few {hidden} could hide."
    worth_detecting = max(abs(estimate.delta), SMALL_EFFECT)
    # Aim below the present MDE, or the advice would be to run what was just run.
    return _how_to_detect(min(worth_detecting, 0.9 * estimate.mde), noise)


def _how_to_detect(effect: float, noise: Noise) -> str:
    trials = noise.trials_for(effect)
    if trials and noise.trials < trials <= _AFFORDABLE_GROWTH * noise.trials:
        return f"Run more trials: about {trials} a scenario, in both arms, would detect {effect:.1f} points."
    clusters = max(noise.clusters_for(effect) or 0, 2 * noise.clusters)
    sentence = (
        f"Add scenarios: about {clusters:,} clusters, up from {noise.clusters:,}, "
        f"would detect {effect:.1f} points"
    )
    if noise.is_beyond_any_trials(effect):
        return f"{sentence}, which no number of trials will."
    return f"{sentence}."


def margin_advice(gate: Gate, estimate: Estimate, margin: Margin) -> str | None:
    """None where the margin is passed, or where the loss itself is what fails it."""
    if margin.passed or estimate.delta <= -margin.points:
        return None
    trials = max(pair.trials_given for pair in gate.pairing.scored)
    if too_narrow := why_too_narrow(margin.points, gate.pairing.sizes, trials, estimate.scope):
        return too_narrow
    if estimate.scope == "suite":
        return "Run more trials, in both arms, to narrow the interval."
    return "Add scenarios or trials to narrow the interval, or ask about exactly these with --scope suite."


def _on_the_suite(pairing: Pairing, estimate: Estimate) -> str:
    """Only trial noise counts there, and it falls in step with the number of trials."""
    assert estimate.mde
    effect = min(max(abs(estimate.delta), SMALL_EFFECT), 0.9 * estimate.mde)
    trials = ceil(pairing.candidate_trials / len(pairing.scored) * (estimate.mde / effect) ** 2)
    return f"Run more trials: about {trials:,} a scenario, in both arms, would detect {effect:.1f} points."


def _on_a_narrow_interval(pairing: Pairing, estimate: Estimate) -> str:
    reach = max(estimate.reach, bounds(pairing.scores, estimate).reach)
    if reach <= SMALL_EFFECT:
        return f"Accept that the effect is small: the data rule out more than {reach:.1f} points either way."
    return (
        f"Add scenarios: these barely moved, but {len(pairing.sizes):,} clusters are too few to have met "
        f"a rare break, which could be worth {min(reach, 100):.0f} points."
    )

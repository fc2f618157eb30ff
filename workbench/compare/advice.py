"""What to do about "no reliable change", in one sentence."""

from workbench.compare.coverage import partial_remedy
from workbench.compare.gate import Gate
from workbench.compare.pairing import Pairing
from workbench.stats.estimate import Estimate, attainable
from workbench.stats.power import Noise, reach_with_a_rare_break, split_noise

SMALL_EFFECT = 3.0
_AFFORDABLE_GROWTH = 10


def advice(gate: Gate, estimate: Estimate) -> str:
    if gate.gain_rests_on_ungraded:
        return f"The gain may come from ungraded trials alone. {partial_remedy(gate.candidate)}"
    if estimate.reach <= SMALL_EFFECT:
        return _on_a_narrow_interval(gate.pairing, estimate.reach)
    if estimate.mde is None:
        return "Add scenarios: these show no spread at all, so they cannot say how small a change would show."
    noise = split_noise(gate.pairing.scores, gate.options.method).scaled_to(estimate.mde)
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


def _on_a_narrow_interval(pairing: Pairing, reach: float) -> str:
    reach = max(reach, reach_with_a_rare_break(pairing.scores))
    if reach <= SMALL_EFFECT:
        return f"Accept that the effect is small: the data rule out more than {reach:.1f} points either way."
    return (
        f"Add scenarios: these barely moved, but {len(pairing.sizes):,} clusters are too few to have met "
        f"a rare break, which could be worth {min(reach, 100):.0f} points."
    )

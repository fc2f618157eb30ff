"""The interval for exactly these scenarios, where only trial noise counts."""

from math import sqrt

from workbench.stats.calibrated import t_interval
from workbench.stats.estimate import Clusters, Estimate, mean_delta
from workbench.stats.trial_noise import trial_noises


def suite_interval(clusters: Clusters) -> Estimate | None:
    """None where an arm has only single trials, which show no noise."""
    baseline_noise, candidate_noise = trial_noises(clusters)
    if baseline_noise is None or candidate_noise is None:
        return None
    pairs = [pair for cluster in clusters for pair in cluster]
    baseline_trials = sum(len(before) for before, _ in pairs)
    candidate_trials = sum(len(after) for _, after in pairs)
    trials = min(baseline_trials, candidate_trials)
    # Trials can all agree by luck, so two trials' worth of change is never ruled out.
    error = sqrt(baseline_noise + candidate_noise + (200 / trials) ** 2)
    return t_interval(mean_delta(clusters), error, freedom=trials - len(pairs), scope="suite")

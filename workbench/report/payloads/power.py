"""The JSON of what a suite can detect."""

from workbench.compare.power import Design, Power
from workbench.report.payloads.parts import Json
from workbench.stats.estimate import attainable


def power_payload(power: Power) -> Json:
    return {
        "effect": power.effect,
        "mde": power.now.mde,
        "floor": attainable(power.noise.floor),
        "best_case": power.best_case,
        "now": _design(power.now),
        "by_trials": _design(power.by_trials) if power.by_trials else None,
        "by_clusters": _design(power.by_clusters) if power.by_clusters else None,
        "advice": " ".join(power.sentences),
    }


def _design(design: Design) -> Json:
    return {
        "trials": design.trials,
        "clusters": design.clusters,
        "scenarios": design.scenarios,
        "mde": design.mde,
        "cost": design.cost,
    }

"""How often each arm's calls were missing, extra or wrong, and which of those go with failing.

Nothing says which tools only read, and an extra call of such a tool is harmless. So an action is ranked by
how much more often it occurs in failures than in passes. These are counts, and are not tested.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from workbench.records.run import Run
from workbench.triage.conduct import Conduct, ConductByScenario, ConductReader
from workbench.triage.deviations import Action

_TELLING_RATIO = 5
"""A call that writes almost never departs in a pass, while lookups are only somewhat commoner in failures."""
_SAMPLED_TRACES = 400


@dataclass
class ArmCount:
    calls: int = 0
    trials: int = 0
    failed_trials: int = 0
    scenarios: dict[str, int] = field(default_factory=dict)
    """Each with the trial that shows it best."""

    def add(self, scenario: str, conduct: Conduct, calls: int) -> None:
        self.calls += calls
        self.trials += 1
        if conduct.passed:
            self.scenarios.setdefault(scenario, conduct.trial)
        else:
            self.failed_trials += 1
            self.scenarios[scenario] = conduct.trial


@dataclass
class ActionCount:
    action: Action
    baseline: ArmCount = field(default_factory=ArmCount)
    candidate: ArmCount = field(default_factory=ArmCount)
    in_failures: float | None = None
    in_passes: float | None = None
    """The share of both arms' passing trials that have it, in points. None where none passed."""

    @property
    def excess(self) -> float:
        return (self.in_failures or 0.0) - (self.in_passes or 0.0)

    @property
    def goes_with_failing(self) -> bool:
        return bool(self.in_failures) and (self.in_failures or 0.0) >= _TELLING_RATIO * (
            self.in_passes or 0.0
        )


def count_actions(baseline: ConductByScenario, candidate: ConductByScenario) -> list[ActionCount]:
    """Those that go with failing first."""
    counts: dict[Action, ActionCount] = {}
    by_passing: Counter[bool] = Counter()
    for arm in (baseline, candidate):
        for scenario, conducts in arm.items():
            for conduct in conducts:
                if conduct.deviations is None:
                    continue
                by_passing[conduct.passed] += 1
                for action, calls in Counter(conduct.deviations).items():
                    if action not in counts:
                        counts[action] = ActionCount(action)
                    count = counts[action]
                    own = count.baseline if arm is baseline else count.candidate
                    own.add(scenario, conduct, calls)
    for count in counts.values():
        failed = count.baseline.failed_trials + count.candidate.failed_trials
        passed = count.baseline.trials + count.candidate.trials - failed
        count.in_failures = _share(failed, by_passing[False])
        count.in_passes = _share(passed, by_passing[True])
    return sorted(
        counts.values(), key=lambda count: (not count.goes_with_failing, -count.excess, count.action)
    )


def telling_actions(runs: Sequence[Run]) -> list[Action]:
    """Those that go with failing, the most telling first. Of a large run it reads an even sample."""
    reader = ConductReader(runs)
    scenarios = list(_may_expect_calls(runs))
    traces = sum(len(run.results[name].trials) for run in runs for name in scenarios if name in run.results)
    sampled = scenarios[:: 1 + traces // _SAMPLED_TRACES]
    conducts = {}
    for name in sampled:
        if reader.expectation(name):
            conducts[name] = [conduct for run in runs for conduct in reader.read(run, name)]
    return [count.action for count in count_actions({}, conducts) if count.goes_with_failing]


def _may_expect_calls(runs: Sequence[Run]) -> Iterable[str]:
    """Without reading a trace, which finding a witness would."""
    keys = {"tools", "first_tool", "tool_order", "forbidden_tools", "tool_args", "end_state"}
    run = runs[0]
    for name, result in run.results.items():
        is_imported = result.scenario.actions is not None or run.manifest.source == "tau2-bench"
        if is_imported or not keys.isdisjoint(run.grading.expected.get(name, ())):
            yield name


def _share(part: int, whole: int) -> float | None:
    if not whole:
        return None
    return 100 * part / whole

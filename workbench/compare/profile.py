"""One run's reliability, the pass rate of each criterion, and what it cost."""

from collections import Counter
from dataclasses import dataclass

from workbench.records.run import Run
from workbench.records.trial import known_sum
from workbench.stats.power import pass_hat_k

_MOST_K = 8
_TOOL_CRITERIA = ("tools", "first_tool", "tool_order", "forbidden_tools", "tool_args")


@dataclass(frozen=True)
class CriterionRate:
    name: str
    passed: int
    decided: int

    @property
    def rate(self) -> float:
        return 100 * self.passed / self.decided

    @property
    def about(self) -> str:
        return "process" if self.name in _TOOL_CRITERIA else "answer"


@dataclass(frozen=True)
class Spend:
    tokens: int | None
    cost: float | None


@dataclass(frozen=True)
class Profile:
    pass_hat_k: dict[int, float]
    flaky: list[str]
    criteria: dict[str, CriterionRate]
    agent: Spend
    judge: Spend


def profile_of(run: Run) -> Profile:
    scored = run.scored
    passes = [
        (sum(g.outcome == "passed" for g in result.grades.values()), len(result.scores)) for result in scored
    ]
    # Beyond the usual number of trials, pass^k would rest on a few scenarios only.
    usual = Counter(trials for _, trials in passes).most_common(1)[0][0] if passes else 0
    verdicts = Counter(
        [(c.name, c.passed) for grade in run.grades() for c in grade.criteria if c.passed is not None]
    )
    rates = [
        CriterionRate(name, verdicts[name, True], verdicts[name, True] + verdicts[name, False])
        for name in {name for name, _ in verdicts}
    ]
    ran = [trial for trial in run.trials() if trial.status == "completed" or trial.calls]
    tokens = known_sum([count for trial in ran for count in (trial.input_tokens, trial.output_tokens)])
    return Profile(
        pass_hat_k={k: pass_hat_k(passes, k) or 0.0 for k in range(1, min(usual, _MOST_K) + 1)},
        flaky=[result.scenario.id for result in scored if result.flaky],
        criteria={
            rate.name: rate for rate in sorted(rates, key=lambda rate: (rate.about != "process", rate.name))
        },
        agent=Spend(tokens, known_sum([trial.cost for trial in ran])) if ran else Spend(None, None),
        judge=Spend(
            known_sum([g.judge_tokens for g in run.grades()]), known_sum([g.judge_cost for g in run.grades()])
        ),
    )

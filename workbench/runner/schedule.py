"""Which jobs a run has left, in what order they are handed out, and when it needs no more."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from workbench.grading.checks.kept import needs_real_text
from workbench.records.manifest import Ending
from workbench.records.run import Run
from workbench.records.suite import Scenario
from workbench.records.trial import Trial
from workbench.runner.running_arm import RunningArm
from workbench.stats.clusters import find_clusters
from workbench.workspace.suite import Suite


@dataclass(frozen=True)
class Job:
    """One trial of one arm, to be run and graded."""

    arm: RunningArm
    scenario: str
    number: int
    finished_trial: Trial | None
    """Set when only its grading is missing."""


@dataclass(frozen=True)
class RunningOrder:
    """The ids of a run's scenarios, in the order in which they run."""

    guardrails: list[str]
    """They go first, so that an alarm shows at once and no early stop can skip one."""
    clusters: list[list[str]]
    """Whole clusters in a seeded random order, so that any finished prefix is a fair sample."""

    def scenarios(self) -> Iterator[str]:
        yield from self.guardrails
        for cluster in self.clusters:
            yield from cluster


def running_order(suite: Suite, scenarios: Sequence[Scenario]) -> RunningOrder:
    guardrails = [scenario.id for scenario in scenarios if scenario.guardrail]
    links = {scenario.id: suite.links(scenario) for scenario in scenarios if not scenario.guardrail}
    clusters = find_clusters(links)
    random.Random(suite.name).shuffle(clusters)
    return RunningOrder(guardrails, clusters)


class StopRule(Protocol):
    """Decides that a run needs no more trials."""

    def landed(self, job: Job) -> Ending | None:
        """Told of each job once its grade is stored. An ending stops the run."""


class Schedule:
    """Hands out the jobs of a run's arms, until none is left or its stop rule ends the run."""

    def __init__(
        self, arms: Sequence[RunningArm], order: RunningOrder, stop_rule: StopRule | None = None
    ) -> None:
        self.arms = arms
        self.job_count = sum(1 for _ in jobs_left(arms, order))
        self.early_ending: Ending | None = None
        """Once it is set, even the jobs under way are not wanted."""
        self._order = order
        self._stop_rule = stop_rule

    def batches(self) -> Iterator[Iterator[Job]]:
        """Each must have landed before the next is asked for."""
        yield self.jobs()

    def jobs(self) -> Iterator[Job]:
        for job in jobs_left(self.arms, self._order):
            if self.early_ending:
                return
            yield job

    def landed(self, job: Job) -> None:
        if self._stop_rule and not self.early_ending:
            self.early_ending = self._stop_rule.landed(job)


def jobs_left(arms: Sequence[RunningArm], order: RunningOrder) -> Iterator[Job]:
    return jobs_for(arms, planned_trials(arms[0].stored, order.scenarios()))


def planned_trials(run: Run, scenarios: Iterable[str]) -> Iterator[tuple[str, int]]:
    """Each as its scenario and its number."""
    for scenario in scenarios:
        for number in range(run.results[scenario].scenario.trials):
            yield scenario, number


def jobs_for(arms: Sequence[RunningArm], trials: Iterable[tuple[str, int]]) -> Iterator[Job]:
    """Missing and errored work only. The arms take turns at going first."""
    in_turn = list(arms)
    for scenario, number in trials:
        for arm in in_turn:
            if job := _job_left(arm, scenario, number):
                yield job
        in_turn.append(in_turn.pop(0))


def _job_left(arm: RunningArm, scenario: str, number: int) -> Job | None:
    result = arm.stored.results[scenario]
    grade = result.grades.get(number)
    if grade and grade.outcome != "errored":
        return None
    trial = result.trials.get(number)
    if trial and (trial.status == "errored" or needs_real_text(trial, grade)):
        trial = None
    return Job(arm, scenario, number, finished_trial=trial)

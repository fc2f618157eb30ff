"""Where trials are run and graded. The same code serves in this process and on a Dask worker."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from workbench.agents.trial import Attempt, TrialRunner, make_agent
from workbench.grading.grader import Grader
from workbench.records.config import JudgeConfig
from workbench.records.suite import Scenario
from workbench.records.trace import Trace
from workbench.records.trial import Grade, Trial
from workbench.runner.plan import Arm
from workbench.runner.resources import Resources
from workbench.suite.fixtures import Fixtures
from workbench.suite.model import Suite


class Bench(Protocol):
    async def attempt(self, scenario: str, number: int) -> Attempt: ...

    async def grade(self, trial: Trial, trace: Trace) -> Grade: ...


@dataclass(frozen=True)
class Setup:
    arm: Arm
    suite: Suite
    scenarios: Sequence[Scenario]
    fixtures: Fixtures
    judge: JudgeConfig | None


@dataclass(frozen=True)
class LocalBench:
    _runner: TrialRunner
    _grader: Grader

    async def attempt(self, scenario: str, number: int) -> Attempt:
        return await self._runner.run(self._grader.scenarios[scenario], number)

    async def grade(self, trial: Trial, trace: Trace) -> Grade:
        return await self._grader.grade(trial, trace)


async def open_bench(setup: Setup, resources: Resources) -> LocalBench:
    arm, suite, fixtures = setup.arm, setup.suite, setup.fixtures
    grader = await resources.grader(suite, setup.scenarios, fixtures, setup.judge, arm.families)
    agent = await make_agent(
        arm.agent, arm.home, arm.tools_from, fixtures, resources.providers, resources.functions
    )
    secrets = [*resources.secrets, *arm.home.secrets()]
    runner = TrialRunner(agent, arm.config, arm.home.system_prompt(arm.config), suite, fixtures, secrets)
    return LocalBench(runner, grader)

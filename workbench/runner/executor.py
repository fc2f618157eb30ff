"""Where trials are run and graded. The same code serves in this process and on a Dask worker."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from workbench.errors import WorkbenchError, listed
from workbench.grading.grader import Grader
from workbench.grading.resources import Resources
from workbench.records.config import JudgeConfig
from workbench.records.suite import Scenario
from workbench.records.trace import Trace
from workbench.records.trial import Grade, Trial
from workbench.runner.plan import Arm
from workbench.trial.lifecycle import Attempt, TrialRunner, make_agent
from workbench.workspace.fixture_watch import FixtureWatch
from workbench.workspace.fixtures import Fixtures, tool_fixtures
from workbench.workspace.suite import Suite


class Executor(Protocol):
    @property
    def written_fixtures(self) -> set[str]: ...

    async def attempt(self, scenario: str, number: int) -> Attempt: ...

    async def grade(self, trial: Trial, trace: Trace) -> Grade: ...


@dataclass(frozen=True)
class Setup:
    arm: Arm
    suite: Suite
    scenarios: Sequence[Scenario]
    fixtures: Fixtures
    judge: JudgeConfig | None


class LocalExecutor:
    """A trial that may have met a changed fixture is errored. One that wrote to it while alone stands.

    No key leaves it, in a result or in an error.
    """

    def __init__(self, runner: TrialRunner, grader: Grader, watch: FixtureWatch, shared: set[str]) -> None:
        self._runner = runner
        self._grader = grader
        self._keys = grader.keys
        self._watch = watch
        self._shared = shared
        self._lone_writers: set[tuple[str, int]] = set()

    @property
    def written_fixtures(self) -> set[str]:
        return self._watch.written

    async def attempt(self, scenario: str, number: int) -> Attempt:
        with self._keys.blanking_errors():
            attempt = await self._watched_attempt(scenario, number)
            trace = self._keys.blank(attempt.trace)
            if trace is not attempt.trace:
                # This is the last sight of the real text, so the checks cannot wait for the grading.
                attempt.trial.kept_checks = await self._grader.check_real_text(attempt.trial, attempt.trace)
        return replace(attempt, trial=self._keys.blank_report(attempt.trial), trace=trace)

    async def _watched_attempt(self, scenario: str, number: int) -> Attempt:
        with self._watch.in_use() as use:
            if changed := await self._changed_fixtures(scenario):
                trial = Trial(scenario, number, "errored", _spoilt(changed))
                return Attempt(trial, Trace(scenario, number, []))
            attempt = await self._runner.run(self._grader.scenarios[scenario], number)
            changed = await self._changed_fixtures(scenario)
        if changed and use.had_company:
            attempt.trial.status = "errored"
            attempt.trial.error = _spoilt(changed)
        elif changed:
            self._lone_writers.add((scenario, number))
        return attempt

    async def grade(self, trial: Trial, trace: Trace) -> Grade:
        with self._keys.blanking_errors():
            grade = await self._grader.grade(trial, trace)
        check_could_read = grade.criterion("python") is not None
        if check_could_read and (trial.scenario, trial.trial) not in self._lone_writers:
            changed = await self._changed_fixtures(trial.scenario)
            if changed and not _fails_regardless(grade, self._grader.suite):
                return Grade(trial.scenario, trial.trial, "errored", error=_spoilt(changed))
        return grade

    async def _changed_fixtures(self, scenario: str) -> list[str]:
        return await self._watch.changed([*self._grader.scenarios[scenario].fixtures, *self._shared])


def _fails_regardless(grade: Grade, suite: Suite) -> bool:
    """Whether its score is settled without the Python check."""
    return suite.settings.scoring == "all" and any(each.name != "python" for each in grade.failures)


def _spoilt(fixtures: list[str]) -> str:
    return f"the fixture {listed(fixtures)} was written to during the run"


async def open_executor(setup: Setup, resources: Resources) -> LocalExecutor:
    arm, suite, fixtures = setup.arm, setup.suite, setup.fixtures
    shared = tool_fixtures(arm.tools_from) if arm.config.kind == "model" else set()
    if missing := sorted(shared - fixtures.keys()):
        raise WorkbenchError(
            f"--paired-with {arm.ref}: a tool of that commit reads the fixture {listed(missing)}, which no "
            f"scenario or tool of this run has. Restore it in {suite.folder}, or pair with a later commit."
        )
    resources.keys.add(arm.home.secrets())
    await resources.fixture_watch.add(fixtures)
    grader = await resources.grader(suite, setup.scenarios, fixtures, setup.judge, arm.families)
    agent = await make_agent(
        arm.agent, arm.home, arm.tools_from, fixtures, resources.providers, resources.functions
    )
    runner = TrialRunner(agent, arm.config, arm.home.system_prompt(arm.config), suite, fixtures)
    return LocalExecutor(runner, grader, resources.fixture_watch, shared)

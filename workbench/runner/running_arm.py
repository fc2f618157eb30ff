"""An arm at work, storing each result as it comes."""

from dataclasses import dataclass, field, replace

from workbench.providers.base import AccessLost
from workbench.records.run import Run
from workbench.records.trace import Trace
from workbench.records.trial import Grade, Trial
from workbench.runner.executor import Executor
from workbench.store.writer import RunWriter
from workbench.trial.lifecycle import Attempt

_MOST_TOOLS = 500
_REPEATED = (
    "Trials that shared the agent's process died with it or held each other up, so each was repeated alone. "
    "A crash or timeout that did not recur is not in the score; --concurrency 1 counts every one."
)


@dataclass(frozen=True)
class RunningArm:
    """One arm's executor, and the run that its results are written to."""

    executor: Executor
    writer: RunWriter
    stored: Run = field(repr=False)
    """The run as it stood when this work began."""

    async def run_trial(self, scenario: str, number: int) -> Attempt:
        attempt = await self.executor.attempt(scenario, number)
        self._record_written_fixtures()
        self._record_tools(attempt.offered_tools)
        self.writer.add_trial(attempt.trial, attempt.trace)
        if attempt.was_repeated:
            self.writer.add_note(_REPEATED)
        return attempt

    async def grade(self, trial: Trial, trace: Trace) -> Grade:
        try:
            grade = await self.executor.grade(trial, trace)
        except AccessLost as error:
            self.writer.add_grade(Grade(trial.scenario, trial.trial, "errored", error=str(error)))
            raise
        self._record_written_fixtures()
        self.writer.add_grade(grade)
        return grade

    def _record_tools(self, offered: dict[str, str]) -> None:
        """Each as it was first seen. They are stored when the manifest is next saved."""
        setup = self.writer.manifest.setup
        if setup is None:
            return
        for name, description in offered.items():
            if len(setup.tools) < _MOST_TOOLS:
                setup.tools.setdefault(name, description)

    def _record_written_fixtures(self) -> None:
        """Saved before the result that found the write, so that a kill cannot part the two."""
        states = self.writer.manifest.fixtures
        for name in sorted(self.executor.written_fixtures):
            if states[name].was_written:
                continue
            states[name] = replace(states[name], was_written=True)
            self.writer.add_note(
                f"The fixture {name} was written to during the run, so the trials that may have met the "
                "change were errored. Write only to the path that the request gives, which is the trial's "
                "own copy if the fixture has writable = true. "
                "`resume` builds a built fixture afresh; restore any other first."
            )
            self.writer.save_manifest()

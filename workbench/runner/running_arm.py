"""Putting it on a run's record that a fixture was written to."""

from dataclasses import dataclass, replace

from workbench.files.records import write_record
from workbench.records.trace import Trace
from workbench.records.trial import Grade, Trial
from workbench.runner.executor import Executor
from workbench.store import layout
from workbench.store.writer import RunWriter
from workbench.trial.lifecycle import Attempt


@dataclass(frozen=True)
class FixtureNotingExecutor:
    """Saves the finding before the trial that made it, so that a kill cannot part the two."""

    _bench: Executor
    _writer: RunWriter

    @property
    def written_fixtures(self) -> set[str]:
        return self._bench.written_fixtures

    async def attempt(self, scenario: str, number: int) -> Attempt:
        attempt = await self._bench.attempt(scenario, number)
        self._record()
        return attempt

    async def grade(self, trial: Trial, trace: Trace) -> Grade:
        grade = await self._bench.grade(trial, trace)
        self._record()
        return grade

    def _record(self) -> None:
        manifest = self._writer.manifest
        for name in sorted(self.written_fixtures):
            if manifest.fixtures[name].was_written:
                continue
            manifest.fixtures[name] = replace(manifest.fixtures[name], was_written=True)
            self._writer.add_note(
                f"The fixture {name} was written to during the run, so the trials that may have met the "
                "change were errored. Trials share a fixture: have the agent or check write to a copy. "
                "`resume` builds a built fixture afresh; restore any other first."
            )
            write_record(self._writer.folder / layout.MANIFEST, manifest)

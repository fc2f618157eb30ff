"""Working through a run's trials, and recording how it ended."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from shlex import quote

from workbench.errors import WorkbenchError, explain
from workbench.grading.checks.kept import needs_real_text
from workbench.providers.base import AccessLost
from workbench.records.manifest import Ending
from workbench.records.run import Run
from workbench.records.trial import Grade, Trial
from workbench.runner.early import ClearRegression, EarlyStop
from workbench.runner.executor import Executor
from workbench.store.catalog import save_summary
from workbench.store.reader import load_run
from workbench.store.writer import RunWriter
from workbench.system.loop import for_each

_STOP_POLL_SECONDS = 0.2
_REPEATED = (
    "Trials that shared the agent's process died with it or held each other up, so each was repeated alone. "
    "A crash or timeout that did not recur is not in the score; --concurrency 1 counts every one."
)


@dataclass
class Watcher:
    """Told of a run as it goes."""

    on_start: Callable[[str, int], None] = lambda run_id, trials: None
    on_grade: Callable[[Grade], None] = lambda grade: None


@dataclass(frozen=True)
class RunningArm:
    """One arm's bench and the run that it writes."""

    bench: Executor
    writer: RunWriter
    stored: Run = field(repr=False)
    """The run as it stood when this work began."""


@dataclass(frozen=True)
class Job:
    lane: RunningArm
    scenario: str
    number: int
    finished_trial: Trial | None
    """Set when only its grading is missing."""


def resume_command(run_id: str) -> str:
    return f"workbench resume {quote(run_id)}"


def jobs_left(lanes: Sequence[RunningArm], order: Sequence[str]) -> Iterator[Job]:
    """Missing and errored work only. Two arms take turns at going first."""
    turn = 0
    for scenario in order:
        for number in range(lanes[0].stored.results[scenario].scenario.trials):
            turn += 1
            for lane in lanes[:: 1 if turn % 2 else -1]:
                result = lane.stored.results[scenario]
                trial, grade = result.trials.get(number), result.grades.get(number)
                if grade and grade.outcome != "errored":
                    continue
                if trial and (trial.status == "errored" or needs_real_text(trial, grade)):
                    trial = None
                yield Job(lane, scenario, number, trial)


async def execute(
    lanes: Sequence[RunningArm],
    order: Sequence[str],
    concurrency: int,
    watcher: Watcher,
    early: EarlyStop | None = None,
) -> Run:
    """Returns the first lane's run. Raises WorkbenchError or CancelledError when it had to stop."""

    async def work(job: Job) -> None:
        grade = await _perform(job)
        watcher.on_grade(grade)
        if early:
            early.landed(job.scenario)

    run_id, total = lanes[0].stored.id, sum(1 for _ in jobs_left(lanes, order))
    watcher.on_start(run_id, total)
    ending = Ending("stopped", "it was interrupted")
    working = asyncio.create_task(for_each(jobs_left(lanes, order), work, min(concurrency, total)))
    try:
        while not (await asyncio.wait([working], timeout=_STOP_POLL_SECONDS))[0]:
            if any(lane.writer.stop_requested for lane in lanes):
                ending = Ending("stopped", "it was asked to stop")
                raise asyncio.CancelledError
        working.result()
        ending = Ending("finished")
    except ClearRegression as clear:
        ending = Ending("stopped-early", "it was already a clear regression", clear.scenarios)
    except (AccessLost, WorkbenchError, OSError) as error:
        ending = Ending("stopped", explain(error).rstrip("."))
        raise WorkbenchError(
            f"The run stopped: {ending.reason}. Finished trials are kept. Continue with: "
            f"{resume_command(run_id)}"
        ) from None
    finally:
        working.cancel()
        await asyncio.wait([working])
        for lane in lanes:
            with suppress(OSError):  # On a full disk the run shows as interrupted, which is as resumable.
                lane.writer.set_ending(ending)
    runs = [load_run(lane.writer.folder) for lane in lanes]
    for lane, run in zip(lanes, runs, strict=True):
        save_summary(lane.writer.folder, run.grading_id, run)
    return runs[0]


async def _perform(job: Job) -> Grade:
    bench, writer, lost = job.lane.bench, job.lane.writer, False
    if trial := job.finished_trial:
        trace = job.lane.stored.trace_of(trial)
    else:
        attempt = await bench.attempt(job.scenario, job.number)
        trial, trace, lost = attempt.trial, attempt.trace, attempt.stops_run
        writer.add_trial(trial, trace)
        if attempt.was_repeated:
            writer.add_note(_REPEATED)
    try:
        grade = await bench.grade(trial, trace)
    except AccessLost as error:
        writer.add_grade(Grade(job.scenario, job.number, "errored", error=str(error)))
        raise
    writer.add_grade(grade)
    if lost:
        raise AccessLost(trial.error)
    return grade

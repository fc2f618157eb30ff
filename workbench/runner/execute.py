"""Working through a schedule's jobs, and recording how it ended."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from shlex import quote

from workbench.errors import WorkbenchError, explain
from workbench.providers.base import AccessLost
from workbench.records.manifest import Ending
from workbench.records.run import Run
from workbench.records.trial import Grade
from workbench.runner.schedule import Job, Schedule
from workbench.store.catalog import save_summary
from workbench.store.reader import load_run
from workbench.system.loop import for_each

_STOP_POLL_SECONDS = 0.2


@dataclass
class Watcher:
    """Told of a run as it goes."""

    on_start: Callable[[str, int], None] = lambda run_id, trials: None
    on_grade: Callable[[Grade], None] = lambda grade: None
    on_warning: Callable[[str], None] = lambda warning: None


def resume_command(run_id: str) -> str:
    return f"workbench resume {quote(run_id)}"


async def execute(schedule: Schedule, concurrency: int, watcher: Watcher) -> list[Run]:
    """Returns each arm's run. Raises WorkbenchError or CancelledError when it had to stop."""
    run_id = schedule.arms[0].stored.id
    watcher.on_start(run_id, schedule.job_count)
    ending = Ending("stopped", "it was interrupted")
    work = _start_work(schedule, concurrency, watcher)
    try:
        if await _asked_to_stop_during(work, schedule):
            ending = Ending("stopped", "it was asked to stop")
            raise asyncio.CancelledError
        ending = _ending_after(work, schedule)
    except (AccessLost, WorkbenchError, OSError) as error:
        ending = Ending("stopped", explain(error).rstrip("."))
        raise WorkbenchError(
            f"The run stopped: {ending.reason}. Finished trials are kept. Continue with: "
            f"{resume_command(run_id)}"
        ) from None
    finally:
        work.cancel()
        await asyncio.wait([work])
        for arm in schedule.arms:
            with suppress(OSError):  # On a full disk the run shows as interrupted, which is as resumable.
                arm.writer.set_ending(ending)
    runs = [load_run(arm.writer.folder) for arm in schedule.arms]
    for arm, run in zip(schedule.arms, runs, strict=True):
        save_summary(arm.writer.folder, run.grading_id, run)
    return runs


def _start_work(schedule: Schedule, concurrency: int, watcher: Watcher) -> asyncio.Task[None]:
    """A task that does every job. It cancels itself, with the jobs under way, if the schedule ends early."""

    async def do_and_report(job: Job) -> None:
        grade = await _do(job)
        watcher.on_grade(grade)
        schedule.landed(job)
        if schedule.early_ending:
            work.cancel()

    at_once = min(concurrency, schedule.job_count)
    work = asyncio.create_task(for_each(schedule.jobs(), do_and_report, at_once))
    return work


async def _do(job: Job) -> Grade:
    arm = job.arm
    if job.finished_trial:
        return await arm.grade(job.finished_trial, arm.stored.trace_of(job.finished_trial))
    attempt = await arm.run_trial(job.scenario, job.number)
    grade = await arm.grade(attempt.trial, attempt.trace)
    if attempt.access_lost:
        raise AccessLost(attempt.trial.error)
    return grade


async def _asked_to_stop_during(work: asyncio.Task[None], schedule: Schedule) -> bool:
    """Waits until the work is over, or another process asks one of the runs to stop."""
    while True:
        done, _ = await asyncio.wait([work], timeout=_STOP_POLL_SECONDS)
        if done:
            return False
        if any(arm.writer.stop_requested for arm in schedule.arms):
            return True


def _ending_after(work: asyncio.Task[None], schedule: Schedule) -> Ending:
    """Raises what a job raised, unless the schedule had no more use for that job."""
    if schedule.early_ending:
        if not work.cancelled():
            work.exception()  # Or asyncio would log it as never retrieved.
        return schedule.early_ending
    work.result()
    return Ending("finished")

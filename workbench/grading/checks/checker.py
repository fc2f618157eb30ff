"""Where the checks run: here if they are sure to be quick, and otherwise in a process of their own.

On the event loop a slow check would hold up every trial, and Ctrl-C. A thread would not help, since `re`
keeps the interpreter's lock and cannot be stopped.
"""

import asyncio
import os
import pickle
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from workbench.grading.checks.patterns import OutOfTime, Patterns, has_patterns
from workbench.grading.checks.text import run_checks
from workbench.records.suite import Expected
from workbench.records.trace import Trace
from workbench.records.trial import Criterion
from workbench.system.processes import kill_group, start_group

PATTERN_SECONDS = 2.0
_PATTERN_SECONDS_A_CHARACTER = 1e-6
_QUICK_CHARACTERS = 20_000
_LENGTH_BYTES = 8


@dataclass
class _Job:
    """The checks of one trace, as the other process gets them."""

    expected: Expected
    trace: Trace
    refusal_phrases: Sequence[str]
    pattern_seconds: float
    out_of_time: set[Patterns] = field(default_factory=set)

    @contextmanager
    def limit(self, patterns: Patterns) -> Iterator[None]:
        """The kernel ends the process at the limit. It counts processor time, so load makes no difference."""
        if patterns in self.out_of_time:
            raise OutOfTime(patterns, self.pattern_seconds)
        if patterns:
            _report(patterns)
            signal.setitimer(signal.ITIMER_PROF, self.pattern_seconds)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)


class Checker:
    """Runs a trace's deterministic checks. Its process starts when one first needs it."""

    def __init__(self) -> None:
        self._process: Process | None = None
        self._turn = asyncio.Lock()

    async def run(self, expected: Expected, trace: Trace, refusal_phrases: Sequence[str]) -> list[Criterion]:
        characters = _characters(trace)
        if characters <= _QUICK_CHARACTERS and not has_patterns(expected):
            return run_checks(expected, trace, refusal_phrases, nullcontext)
        seconds = PATTERN_SECONDS + characters * _PATTERN_SECONDS_A_CHARACTER
        async with self._turn:
            try:
                return await self._run_apart(_Job(expected, trace, refusal_phrases, seconds))
            except asyncio.CancelledError:
                await self.close()  # Or the next job would get this one's answer.
                raise

    async def close(self) -> None:
        process = self._process
        self._process = None
        if process:
            kill_group(process)
            await process.communicate()

    async def _run_apart(self, job: _Job) -> list[Criterion]:
        while True:
            process = self._process = self._process or await _start_process()
            assert process.stdin and process.stdout
            process.stdin.write(pickle.dumps(job))
            matching: Patterns = ()
            try:
                while isinstance(report := await _read_report(process.stdout), tuple):
                    matching = report
                return list(report)
            except asyncio.IncompleteReadError:
                code = await process.wait()
                await self.close()
            if code != -signal.SIGPROF or not matching:
                return [_undecided(f"their process ended with code {code}")]
            job.out_of_time.add(matching)  # The other checks still count, so go again without it.


def _characters(trace: Trace) -> int:
    said = sum(len(reply.content) for reply in trace.replies)
    return said + sum(len(call.arguments) for call in trace.tool_calls)


def _undecided(reason: str) -> Criterion:
    return Criterion("checks", "check", None, reason)


async def _start_process() -> Process:
    # The same search path, so that it imports this very workbench.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    program = f"from {__name__} import serve; serve()"
    return await start_group(
        sys.executable, "-P", "-c", program, env=environment, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
    )


async def _read_report(stream: asyncio.StreamReader) -> Any:
    length = int.from_bytes(await stream.readexactly(_LENGTH_BYTES))
    return pickle.loads(await stream.readexactly(length))


def _report(report: Patterns | list[Criterion]) -> None:
    """The patterns that are about to be matched, or the result of the job."""
    data = pickle.dumps(report)
    sys.stdout.buffer.write(len(data).to_bytes(_LENGTH_BYTES) + data)
    sys.stdout.buffer.flush()


def serve() -> None:
    """The other process. It ends when its input does."""
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGPROF])
    while True:
        job: _Job = pickle.load(sys.stdin.buffer)
        try:
            _report(run_checks(job.expected, job.trace, job.refusal_phrases, job.limit))
        except Exception as error:
            _report([_undecided(f"they could not be run: {type(error).__name__}: {error}")])

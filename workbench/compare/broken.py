"""A run that measured a broken setup. No flag lifts these reasons."""

from collections import Counter
from collections.abc import Iterator
from shlex import quote

from workbench.compare.reason import Reason
from workbench.errors import clipped, listed
from workbench.records.run import Run, covers

NEARLY_ALL = 0.9


def crashed(run: Run) -> Iterator[Reason]:
    """Such a baseline makes any candidate look good, and such a candidate must never pass."""
    if not run.counts.graded or not covers(run.counts.failed, run.counts.graded, NEARLY_ALL):
        return
    faults = Counter(trial.error for trial in run.trials() if trial.status == "agent-fault")
    if not covers(faults.total(), run.counts.graded, NEARLY_ALL):
        return
    usual = clipped(faults.most_common(1)[0][0], 160).rstrip(".")
    text = (
        f"The agent of {run.name} crashed or gave no answer on {faults.total():,} "
        f"of {run.counts.graded:,} trials: {usual}."
    )
    remedy = f"See `workbench show {quote(run.id)}`, mend the agent, and run it again."
    if run.manifest.from_ref:
        remedy = (
            "A worktree has only what is in git. Commit what the agent needs, "
            "or give it a `prepare` command that builds it."
        )
    yield Reason("agent crashed", text, remedy)


def wrote_to_a_fixture(run: Run) -> Iterator[Reason]:
    written = [name for name, state in run.manifest.fixtures.items() if state.was_written]
    if written:
        text = (
            f"The fixture {listed(written)} changed while {run.name} ran, so its trials saw different data."
        )
        remedy = (
            f"Have the agent work on a copy, restore the fixture, and run `workbench resume {quote(run.id)}`."
        )
        yield Reason("fixture was written", text, remedy)

"""What the scope that did not decide would have said."""

from collections.abc import Iterator

from workbench.compare.gate import Gate
from workbench.compare.pairing import Pairing
from workbench.errors import counted, listed
from workbench.records.trial import FULL_SCORE
from workbench.stats.decision import Decision
from workbench.stats.estimate import MIN_CLUSTERS, Estimate

_WORTH_A_NOTE = 2
_ALWAYS_FROM = 3
"""Trials in each run. With fewer, flaky scenarios often flip outright by luck."""


def scope_notes(gate: Gate, estimate: Estimate) -> Iterator[str]:
    if gate.options.scope == "suite" and estimate.scope != "suite":
        why = "it needs two trials a scenario in both runs"
        if gate.stopped_early:
            why = "the run stopped before it had tried them all"
        yield f"--scope suite was not used, since {why}. The verdict is about scenarios like these."
    if not gate.has_repeats or gate.stopped_early:
        return
    if _on_similar(gate) == "no-reliable-change":
        yield from _only_on_the_suite(gate)
    if estimate.verdict != "regression":
        yield from _broken_outright(gate.pairing)


def _on_similar(gate: Gate) -> str:
    if gate.scope == "similar":
        return gate.decision.verdict
    if len(gate.pairing.sizes) < MIN_CLUSTERS:
        return "no-reliable-change"
    return Decision(gate.pairing.scores, "calibrated").verdict


def _is_a_doubtful_gain(gate: Gate, on_the_suite: Estimate) -> bool:
    if on_the_suite.verdict != "improvement" or not gate.zeroed.zeros:
        return False
    return Decision(gate.zeroed.clusters(), scope="suite").verdict != "improvement"


def _only_on_the_suite(gate: Gate) -> Iterator[str]:
    estimate = gate.decision.on_the_suite
    if estimate is None or estimate.verdict == "no-reliable-change" or _is_a_doubtful_gain(gate, estimate):
        return
    direction = "better" if estimate.delta > 0 else "worse"
    note = (
        f"On these {counted(len(gate.pairing.scored), 'scenario')} it is {abs(estimate.delta):.1f} points "
        f"{direction}; on others like them, we cannot tell."
    )
    if gate.scope == "similar":
        note += " --scope suite asks about exactly these."
    yield note


def _broken_outright(pairing: Pairing) -> Iterator[str]:
    """A few such scenarios can hide in the noise of the others, in either scope."""
    repeated = [pair for pair in pairing.scored if min(map(len, pair.scores)) >= _ALWAYS_FROM]
    broken = [pair.id for pair in repeated if pair.delta == -FULL_SCORE]
    mended = [pair.id for pair in repeated if pair.delta == FULL_SCORE]
    if len(broken) >= _WORTH_A_NOTE and len(broken) > 2 * len(mended):
        yield (
            f"{counted(len(broken), 'scenario')} went from always right to always wrong ({listed(broken)}), "
            f"and {len(mended) or 'none'} the other way."
        )

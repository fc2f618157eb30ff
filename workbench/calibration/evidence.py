"""Labelled examples beside a judge's verdicts, weighted by how they were sampled."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from workbench.errors import WorkbenchError
from workbench.grading.judge import Judge, JudgeError, JudgeUsage
from workbench.providers.base import AccessLost
from workbench.records.label import Example, Label, rubric_version
from workbench.records.trace import Trace
from workbench.stats.agreement import FEW_LABELS, Agreement, Stratum, agreement
from workbench.system.loop import Progress, for_each, no_progress

Verdict = tuple[bool, str]
_AT_ONCE = 8


@dataclass(frozen=True)
class Labelled:
    example: Example
    passed: bool
    """By the majority of its labellers."""
    labels: list[Label]

    @property
    def trace(self) -> Trace:
        return Trace(self.example.scenario, self.example.trial or 0, self.example.messages)

    @property
    def note(self) -> str:
        return " ".join(label.note for label in self.labels if label.note)


@dataclass(frozen=True)
class JudgedExample:
    labelled: Labelled
    passed: bool
    reason: str

    @property
    def example(self) -> Example:
        return self.labelled.example

    @property
    def agrees(self) -> bool:
        return self.passed == self.labelled.passed


def consensus(labels: Iterable[Label], rubric: str) -> list[Labelled]:
    """An example on which the labellers tie has no truth, and is left out."""
    by_example: defaultdict[str, list[Label]] = defaultdict(list)
    for label in labels:
        if label.example.rubric == rubric:
            by_example[label.example.id].append(label)
    leads = ((given, sum(1 if label.passed else -1 for label in given)) for given in by_example.values())
    return [Labelled(given[0].example, lead > 0, given) for given, lead in leads if lead]


def as_stored(
    examples: Iterable[Labelled],
    judge: str | None,
    text: str,
    settings: str | None = None,
    code: str | None = None,
) -> list[JudgedExample]:
    """Those that carry this judge's verdict on this wording, and with these settings and code if given.

    A verdict that was stored with no digest of the code is taken to be of this code.
    """
    return [
        JudgedExample(each, example.judge_passed, example.judge_reason)
        for each in examples
        if (example := each.example).judge_passed is not None
        and (example.judge, example.judge_rubric_version) == (judge, rubric_version(text))
        and settings in (None, example.judge_settings)
        and (code is None or example.judge_code in (None, code))
    ]


async def judge_examples(
    examples: Sequence[Labelled],
    judge: Judge,
    text: str,
    progress: Progress = no_progress,
) -> list[JudgedExample]:
    """Examples that get no verdict are left out."""
    stored = as_stored(examples, judge.config.model, text, judge.settings, judge.code)
    judged = {each.example.id: each for each in stored}
    missing = [each for each in examples if each.example.id not in judged]
    for each, verdict in zip(
        missing, await ask_all(judge, text, [m.trace for m in missing], progress), strict=True
    ):
        if verdict:
            judged[each.example.id] = JudgedExample(each, *verdict)
    return [judged[each.example.id] for each in examples if each.example.id in judged]


async def ask_all(
    judge: Judge, text: str, traces: Sequence[Trace], progress: Progress
) -> list[Verdict | None]:
    verdicts: dict[int, Verdict | None] = {}

    async def ask(index: int) -> None:
        try:
            verdicts[index] = await judge.verdict(text, traces[index], JudgeUsage())
        except JudgeError:
            verdicts[index] = None
        progress(len(verdicts), len(traces))

    try:
        await for_each(range(len(traces)), ask, _AT_ONCE)
    except AccessLost as error:
        raise WorkbenchError(f"The judge {judge.config.model} stopped: {error}.") from None
    return [verdicts[index] for index in range(len(traces))]


def measure(judged: Iterable[JudgedExample], within_family: bool = False) -> Agreement | None:
    """Hand-picked examples stay out: they were chosen for being odd."""
    sampled = [each for each in judged if each.example.selection != "picked"]
    groups: defaultdict[bool | None, list[JudgedExample]] = defaultdict(list)
    for each in sampled:
        groups[each.example.judge_passed if each.example.selection == "queue" else None].append(each)
    plain = groups.pop(None, [])
    shares = {verdict: _share(members, within_family) for verdict, members in groups.items()}
    if len(shares) == 1 and min(shares.values()) < 0.99:
        shares = {}  # The other verdict has no label yet, so these say nothing of the whole.
    balanced = sum(len(groups[verdict]) for verdict in shares)
    strata = [Stratum(len(plain), _cells(plain))] if plain else []
    strata += [
        Stratum(balanced * s / sum(shares.values()), _cells(groups[v]), v, _pool_size(groups[v]))
        for v, s in sorted(shares.items(), key=str)
    ]
    return agreement(strata) if strata else None


def _share(members: list[JudgedExample], within_family: bool) -> float:
    return fmean(
        (m.example.family_verdict_share if within_family else m.example.verdict_share) or 0.5 for m in members
    )


def _pool_size(members: list[JudgedExample]) -> float:
    return fmean(0.5 / (member.example.probability or 0.5) for member in members)


def _cells(members: list[JudgedExample]) -> list[tuple[bool, bool]]:
    return [(each.passed, each.labelled.passed) for each in members]


def reading(result: Agreement) -> str:
    """What the figures mean, by the lower end of kappa's interval as well as its middle."""
    if result.kappa is None or result.kappa_ci is None:
        return "Kappa is undefined: every verdict and label is the same. Label examples of the other kind."
    if result.n < FEW_LABELS:
        return "These are too few labels to read anything from. Label 50 or more."
    low, high = (_band(bound) for bound in result.kappa_ci)
    said = (
        f"Agreement is {low}."
        if low == high
        else f"Agreement looks {_band(result.kappa)}, and could be {low} to {high}."
    )
    if result.leniency_ci[0] > 0 or result.leniency_ci[1] < 0:
        said += (
            f" The judge is {'lenient' if result.leniency > 0 else 'strict'} by "
            f"{abs(result.leniency):.0f} points."
        )
    if result.more_labels:
        said += f" About {result.more_labels:,} more labels would narrow kappa to ±0.1."
    return said


def _band(kappa: float) -> str:
    return "poor" if kappa < 0.4 else "moderate" if kappa < 0.6 else "good" if kappa < 0.8 else "very good"

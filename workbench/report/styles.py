"""Numbers, signs and styles. A meaning always has a sign as well as a colour."""

from collections.abc import Sequence
from datetime import UTC, datetime

from rich.text import Text

from workbench.records.run import Counts, ScenarioResult

GOOD = "green"
BAD = "red"
WARN = "yellow"
ACCENT = "cyan"
MUTED = "bright_black"
OUTCOMES = {
    "passed": ("✓", GOOD),
    "failed": ("✗", BAD),
    "errored": ("!", WARN),
    "skipped-same-family": ("~", WARN),
    "unscored": ("○", MUTED),
}
"""Each outcome's sign and style."""
GUARDRAIL_SIGN = "▣"
_MOST_SIGNS = 5


def signed(value: float | None, digits: int = 1) -> str:
    if value is None:
        return "–"
    if round(value, digits) == 0:
        return f"{0:.{digits}f}"
    return f"{value:+,.{digits}f}".replace("-", "−")


def number(value: float | None, digits: int = 1) -> str:
    if value is None:
        return "–"
    return f"{value:,.{digits}f}".replace("-", "−")


def interval(low: float, high: float, digits: int = 1) -> str:
    # A bound that decides a verdict must not round to zero.
    if any(bound != 0 and round(bound, digits) == 0 for bound in (low, high)):
        digits += 2
    return f"[{signed(low, digits)}, {signed(high, digits)}]"


def points_interval(low: float, high: float, digits: int = 1) -> str:
    """A t interval can reach past what a delta can be."""
    return interval(max(-100.0, low), min(100.0, high), digits)


def chance(value: float) -> str:
    if value < 0.01:
        return "<1%"
    if value > 0.99:
        return ">99%"
    return f"{value:.0%}"


def dollars(value: float | None) -> str:
    if value is None:
        return "unknown"
    if value >= 1 or value == 0:
        return f"${value:,.2f}"
    if value >= 0.001:
        return f"${value:,.4f}"
    return f"${value:,.6f}"


def duration(seconds: float) -> str:
    for unit, size in (("d", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 1.5 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{max(0, seconds):.0f} s"


def age(created: str) -> str:
    seconds = (datetime.now(UTC) - datetime.fromisoformat(created)).total_seconds()
    if seconds < 90:
        return "now"
    return duration(seconds)


def tone(delta: float | None) -> str:
    if not delta:
        return MUTED
    if delta > 0:
        return GOOD
    return BAD


def delta_text(delta: float | None, digits: int = 1) -> Text:
    return Text(signed(delta, digits), tone(delta))


def verdict_sign(passed: bool | None) -> Text:
    if passed is None:
        return Text("–", MUTED)
    sign, style = OUTCOMES["passed" if passed else "failed"]
    return Text(sign, style)


def pass_or_fail(passed: bool) -> Text:
    if passed:
        return Text("✓ pass", GOOD)
    return Text("✗ fail", BAD)


def trial_signs(result: ScenarioResult | None) -> Text:
    """One sign a trial, or a tally when there are many."""
    if result is None:
        return Text("–", MUTED)
    outcomes = [grade.outcome for grade in result.grades.values()]
    if len(outcomes) + result.pending > _MOST_SIGNS:
        return _tally(result, outcomes)
    signs = [OUTCOMES[outcome] for outcome in outcomes]
    return Text.assemble(*signs, ("·" * result.pending, MUTED))


def _tally(result: ScenarioResult, outcomes: Sequence[str]) -> Text:
    if "unscored" in outcomes:
        sign, style = OUTCOMES["unscored"]
        return Text(f"{len(outcomes)}{sign}", style)
    passed = outcomes.count("passed")
    graded = len(result.scores)
    if not graded:
        style = MUTED
    elif passed == graded:
        style = GOOD
    else:
        style = BAD
    parts = [(f"{passed}/{graded}", style)]
    for outcome in ("errored", "skipped-same-family"):
        if outcome in outcomes:
            parts.append(OUTCOMES[outcome])
    if result.pending:
        parts.append(("·", MUTED))
    return Text.assemble(*parts)


def counts_text(counts: Counts, planned: int) -> Text:
    """The outcomes that occurred, never merged."""
    return dotted(
        _count(counts.passed, "passed"),
        _count(counts.failed, "failed"),
        _count(counts.unscored, "unscored"),
        _count(counts.errored, "errored", WARN),
        _count(counts.skipped_same_family, "skipped-same-family", WARN),
        _count(planned - counts.landed, "to run", MUTED),
    )


def _count(count: int, what: str, style: str = "") -> Text | None:
    if count <= 0:
        return None
    return Text(f"{count:,} {what}", style)


def dotted(*parts: Text | None) -> Text:
    """The parts with a dot between them. Those that are None or empty are left out."""
    line = Text()
    for part in parts:
        if not part:
            continue
        if line:
            line.append(" · ", MUTED)
        line.append(part)
    return line

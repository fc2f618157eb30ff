"""Numbers, signs and styles. A meaning always has a sign as well as a colour."""

from datetime import UTC, datetime

from rich.text import Text

from workbench.records.run import Counts, ScenarioResult

GOOD, BAD, WARN, ACCENT, MUTED = "green", "red", "yellow", "cyan", "bright_black"
OUTCOMES = {
    "passed": ("✓", GOOD),
    "failed": ("✗", BAD),
    "errored": ("!", WARN),
    "skipped-same-family": ("~", WARN),
}
_MOST_MARKS = 5


def signed(value: float | None, digits: int = 1) -> str:
    if value is None:
        return "–"
    return f"{value:+,.{digits}f}".replace("-", "−") if round(value, digits) else f"{0:.{digits}f}"


def number(value: float | None, digits: int = 1) -> str:
    return "–" if value is None else f"{value:,.{digits}f}".replace("-", "−")


def interval(low: float, high: float, digits: int = 1) -> str:
    # A bound that decides a verdict must not round to zero.
    digits += 2 * any(bound and not round(bound, digits) for bound in (low, high))
    return f"[{signed(low, digits)}, {signed(high, digits)}]"


def points_interval(low: float, high: float) -> str:
    """A t interval can reach past what a delta can be."""
    return interval(max(-100.0, low), min(100.0, high))


def chance(value: float) -> str:
    return "<1%" if value < 0.01 else ">99%" if value > 0.99 else f"{value:.0%}"


def dollars(value: float | None) -> str:
    return (
        "unknown"
        if value is None
        else f"${value:,.{2 if value >= 1 or not value else 4 if value >= 0.001 else 6}f}"
    )


def duration(seconds: float) -> str:
    for unit, size in (("d", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 1.5 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{max(0, seconds):.0f} s"


def age(created: str) -> str:
    seconds = (datetime.now(UTC) - datetime.fromisoformat(created)).total_seconds()
    return "now" if seconds < 90 else duration(seconds)


def tone(delta: float | None) -> str:
    return MUTED if not delta else GOOD if delta > 0 else BAD


def delta_text(delta: float | None, digits: int = 1) -> Text:
    return Text(signed(delta, digits), tone(delta))


def verdict_sign(passed: bool | None) -> Text:
    return Text("–", MUTED) if passed is None else Text(*OUTCOMES["passed" if passed else "failed"])


def pass_or_fail(passed: bool) -> Text:
    return Text("✓ pass", GOOD) if passed else Text("✗ fail", BAD)


def trial_signs(result: ScenarioResult | None) -> Text:
    """One sign a trial, or a tally when there are many."""
    if result is None:
        return Text("–", MUTED)
    outcomes = [grade.outcome for grade in result.grades.values()]
    if len(outcomes) + result.pending <= _MOST_MARKS:
        return Text.assemble(*(OUTCOMES[outcome] for outcome in outcomes), ("·" * result.pending, MUTED))
    passed, graded = outcomes.count("passed"), len(result.scores)
    others = [OUTCOMES[outcome] for outcome in ("errored", "skipped-same-family") if outcome in outcomes]
    style = MUTED if not graded else GOOD if passed == graded else BAD
    return Text.assemble((f"{passed}/{graded}", style), *others, ("·" * bool(result.pending), MUTED))


def counts_text(counts: Counts, planned: int) -> Text:
    """The four outcomes, never merged."""
    parts = [
        (f"{counts.passed:,} passed", ""),
        (f"{counts.failed:,} failed", ""),
        (f"{counts.errored:,} errored", WARN if counts.errored else MUTED),
        (
            f"{counts.skipped_same_family:,} skipped-same-family",
            WARN if counts.skipped_same_family else MUTED,
        ),
    ]
    parts += [(f"{planned - counts.landed:,} to run", MUTED)] * (planned > counts.landed)
    return dotted(*(Text(*part) for part in parts))


def dotted(*parts: Text | None) -> Text:
    return Text("").join(
        Text.assemble((" · " if index else "", MUTED), part) for index, part in enumerate(filter(None, parts))
    )

"""The tables under a verdict."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from rich.text import Text

from workbench.compare.pairing import ScenarioPair
from workbench.compare.power import Design, Power
from workbench.compare.profile import CriterionRate, Spend
from workbench.compare.tags import FLAG_FROM_CLUSTERS, TagResult
from workbench.errors import listed
from workbench.report.charts import interval_bar, meter
from workbench.report.grid import Column, Grid, name_width
from workbench.report.safe import safe
from workbench.report.styles import (
    ACCENT,
    BAD,
    GOOD,
    MUTED,
    WARN,
    delta_text,
    dollars,
    dotted,
    interval,
    number,
    points_interval,
    signed,
    tone,
    trial_signs,
)
from workbench.tasks.run_report import RunReport
from workbench.triage.scenarios import FailureGroup

if TYPE_CHECKING:
    from workbench.compare.speed import Measure

SPEED_ROWS = {
    "round_trips": ("model round trips", "driver", 2),
    "output_tokens": ("output tokens", "driver", 0),
    "tool_seconds": ("tool seconds", "driver", 3),
    "cost": ("cost, $", "driver", 5),
    "tokens_per_second": ("provider tokens/s", "provider", 0),
    "normalized_seconds": ("normalized seconds", "normalized", 2),
    "wall_seconds": ("wall-clock seconds", "wall clock", 2),
}


def scenario_grid(
    report: RunReport, pairs: Sequence[ScenarioPair], mark: Callable[[str], str | None] = lambda _: None
) -> Grid[ScenarioPair]:
    paired = report.has_deltas
    columns = [
        Column(
            "Scenario",
            name_width([pair.id + "  " * pair.guardrail for pair in report.pairing.pairs[:500]], most=26),
        ),
        *([Column("Base", 6, right=True)] if paired else []),
        Column("Cand" if paired else "Trials", 6),
        Column("Δ" if paired else "Mean", 4, right=True),
        Column("Tags", 22, from_width=140),
        Column("First failing reason", 10, grow=1),
    ]

    def cells(pair: ScenarioPair) -> list[Text]:
        cause = mark(pair.id)
        return [
            Text.assemble(("! " * pair.guardrail, WARN), safe(pair.id)),
            *([trial_signs(pair.baseline)] if paired else []),
            trial_signs(pair.candidate),
            delta_text(pair.delta, 0) if paired else Text(number(pair.mean, 0)),
            safe(", ".join(pair.tags), MUTED),
            Text.assemble(
                (f"[{cause}] " if cause else "", ACCENT),
                safe(pair.reason, "" if (pair.delta or 0) < 0 or not paired else MUTED),
            ),
        ]

    return Grid(columns, pairs, cells, lambda pair: pair.id, "No scenario matches. Escape clears the filter.")


def failure_grid(report: RunReport, groups: Sequence[FailureGroup]) -> Grid[FailureGroup]:
    columns = [
        Column("Failed criterion", name_width([group.criterion for group in groups], 16)),
        Column("Trials", 6, right=True),
        *([Column("Base", 4, right=True)] if report.has_deltas else []),
        Column("Scenarios", 9, right=True),
        Column("For example", 10, grow=1),
    ]

    def cells(group: FailureGroup) -> list[Text]:
        return [
            safe(group.criterion),
            Text(f"{group.trials:,}", BAD),
            *([Text(f"{group.baseline_trials:,}", MUTED)] if report.has_deltas else []),
            Text(f"{len(group.scenarios):,}"),
            safe(group.example),
        ]

    return Grid(columns, groups, cells, lambda group: group.criterion, "No trial has failed.")


def tag_grid(report: RunReport) -> Grid[TagResult]:
    tags = report.comparison.tags if report.comparison else []
    bounds = [abs(bound) for tag in tags if tag.estimate for bound in (tag.estimate.low, tag.estimate.high)]
    reach = min(100.0, max(bounds, default=1.0)) or 1.0
    columns = [
        Column("Tag", name_width([tag.tag for tag in tags], most=20)),
        Column("Δ", 6, right=True),
        Column("95% CI", 17),
        Column("", 25, from_width=110),
        Column("Clusters", 8, right=True),
        Column("After Holm", 12, grow=1),
    ]

    def cells(tag: TagResult) -> list[Text]:
        estimate, style = tag.estimate, tone(tag.delta) if tag.flagged else MUTED
        said = "too few clusters" if tag.clusters < FLAG_FROM_CLUSTERS else "uncertain"
        if tag.flagged:
            said = "▲ better" if tag.delta > 0 else "▼ worse"
        return [
            safe(tag.tag, "bold" if tag.targeted else ""),
            Text(signed(tag.delta), style if tag.flagged else ""),
            Text(points_interval(estimate.low, estimate.high) if estimate else "–"),
            interval_bar(estimate.low, tag.delta, estimate.high, reach, 25, style) if estimate else Text(),
            Text(f"{tag.clusters:,}"),
            Text.assemble((said, style), (" (target)" * tag.targeted, ACCENT)),
        ]

    empty = (
        "No scenario has a tag."
        if report.has_deltas
        else "Tags are compared once there is a baseline to compare with."
    )
    return Grid(columns, tags, cells, lambda tag: tag.tag, empty)


def criterion_grid(report: RunReport) -> Grid[CriterionRate]:
    rates, before = list(report.profile.criteria.values()), report.baseline_profile
    columns = [
        Column("Criterion", name_width([rate.name for rate in rates], 10, 24)),
        Column("About", 7),
        *([Column("Baseline", 15, right=True)] if before else []),
        Column("Pass rate", 15, right=True),
        Column("", 20, from_width=100),
    ]

    def shown(rate: CriterionRate | None) -> Text:
        return (
            Text.assemble(f"{rate.rate:.0f}%", (f" of {rate.decided:,}", MUTED)) if rate else Text("–", MUTED)
        )

    def cells(rate: CriterionRate) -> list[Text]:
        old = [shown(before.criteria.get(rate.name))] if before else []
        return [safe(rate.name), Text(rate.about, MUTED), *old, shown(rate), meter(rate.rate / 100, 20, GOOD)]

    return Grid(
        columns, rates, cells, lambda rate: rate.name, "This run records scores only, and no criteria."
    )


def reliability_lines(report: RunReport) -> list[Text]:
    profile, before = report.profile, report.baseline_profile

    def rate(k: int, value: float) -> Text:
        old = f"{number(before.pass_hat_k[k])} → " if before and k in before.pass_hat_k else ""
        return Text.assemble((f"pass^{k} ", MUTED), old, number(value))

    lines = (
        [dotted(*(rate(k, value) for k, value in profile.pass_hat_k.items()))]
        if len(profile.pass_hat_k) > 1
        else []
    )
    if profile.flaky:
        lines.append(
            Text.assemble((f"{len(profile.flaky):,} flaky: ", MUTED), safe(listed(profile.flaky, 3)))
        )
    return lines


def spend_line(report: RunReport) -> Text:
    def spent(who: str, spend: Spend) -> Text:
        tokens = "unknown" if spend.tokens is None else f"{spend.tokens:,}"
        return Text.assemble((f"{who} tokens ", MUTED), tokens, (", cost ", MUTED), dollars(spend.cost))

    judge = report.run.grading.judge
    return dotted(
        spent("Agent", report.profile.agent), spent("judge", report.profile.judge) if judge else None
    )


def speed_grid(report: RunReport) -> Grid[tuple[str, "Measure"]]:
    speed = report.comparison.speed if report.comparison else None
    rows = [(name, measure) for name in SPEED_ROWS if speed and (measure := speed.measures[name])]
    columns = [
        Column("Each trial", 18),
        Column("Tier", 10, from_width=100),
        *(Column(title, 9, right=True) for title in ("Baseline", "Candidate")),
        Column("Change", 7, right=True),
        Column("95% CI of Δ", 20, grow=1),
    ]

    def cells(row: tuple[str, "Measure"]) -> list[Text]:
        (label, tier, digits), measure = SPEED_ROWS[row[0]], row[1]
        change = (
            f"{signed(100 * (measure.candidate / measure.baseline - 1), 0)}%" if measure.baseline else "–"
        )
        return [
            *(Text(label), Text(tier, MUTED)),
            *(Text(number(value, digits)) for value in (measure.baseline, measure.candidate)),
            Text(change),
            Text(interval(*measure.ci, digits) if measure.ci else "", MUTED),
        ]

    empty = (
        "These runs record no timings or usage."
        if speed
        else "Speed is compared once there is a baseline to compare with."
    )
    return Grid(columns, rows, cells, lambda row: row[0], empty)


def power_grid(power: Power) -> Grid[Design]:
    columns = [
        Column(title, 10, right=True)
        for title in ("Trials", "Clusters", "Scenarios", "Detects ≈", "Both arms")
    ]

    def cells(design: Design) -> list[Text]:
        values = (
            f"{design.trials:,}",
            f"{design.clusters:,}",
            f"{design.scenarios:,}",
            "none" if design.mde is None else number(design.mde),
            dollars(design.cost),
        )
        return [Text(value, "bold" if design == power.now else "") for value in values]

    return Grid(columns, power.ladder, cells, lambda design: (design.trials, design.clusters))

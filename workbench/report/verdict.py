"""The lines that sum up a reading."""

from rich.text import Text

from workbench.compare.comparison import Comparison
from workbench.compare.pairing import Alarm, Cluster, Pairing
from workbench.errors import counted, listed
from workbench.records.manifest import Manifest
from workbench.report.safe import safe
from workbench.report.styles import (
    ACCENT,
    BAD,
    GOOD,
    MUTED,
    WARN,
    chance,
    delta_text,
    dotted,
    number,
    points_interval,
    signed,
)
from workbench.stats.estimate import attainable
from workbench.tasks.run_report import RunReport

VERDICTS = {
    "improvement": ("▲ IMPROVEMENT", GOOD),
    "regression": ("▼ REGRESSION", BAD),
    "no-reliable-change": ("◆ NO RELIABLE CHANGE", ACCENT),
    "provisional": ("◌ PROVISIONAL", WARN),
    "refused": ("✗ REFUSED", WARN),
}


def badge(label: str, style: str) -> Text:
    return Text.assemble((f" {label} ", f"bold reverse {style}"))


def title(report: RunReport) -> Text:
    run, baseline = report.run, report.baseline
    line = Text.assemble(
        safe(f"{run.manifest.suite}  ", f"bold {ACCENT}") if run.manifest.suite else "",
        safe(run.name, "bold"),
    )
    if baseline:
        line += Text.assemble(
            (" vs ", MUTED), safe(baseline.name, "bold"), (" (pinned)" * report.chosen_runs.pinned, MUTED)
        )
    return line + Text(f"  simulated {report.simulated}" if report.simulated else "", WARN)


def provenance(manifest: Manifest) -> Text:
    git = f"git {manifest.git_sha[:7]}{' dirty' * bool(manifest.git_dirty)}" if manifest.git_sha else None
    return dotted(*(safe(part, MUTED) for part in (manifest.id, manifest.model, git) if part))


def headline(report: RunReport) -> Text:
    comparison = report.comparison
    if comparison is None:
        over = f"over {counted(len(report.run.scored), 'scenario')}, with no comparator"
        return Text.assemble(
            badge("NO BASELINE", MUTED), (f"  mean {number(report.run.mean)} ", "bold"), over
        )
    line = badge(*VERDICTS[comparison.verdict])
    if comparison.reasons:
        return line + Text("  These runs cannot be compared, so there is no verdict.")
    if (estimate := comparison.estimate) is None:
        return line + Text("  Waiting for three clusters to land.", MUTED)
    return line + Text.assemble(
        (f"  {signed(estimate.delta)} points", "bold"),
        ("  95% CI ", MUTED),
        points_interval(estimate.low, estimate.high),
    )


def figures(comparison: Comparison) -> Text:
    if (estimate := comparison.estimate) is None:
        return Text()
    before, after = comparison.means
    return dotted(
        Text(f"{number(before)} → {number(after)}"),
        Text.assemble(("P(better) ", MUTED), chance(estimate.p_superiority)),
        _detects(estimate.mde),
        Text(
            f"{len(comparison.pairing.scored):,} scenarios in {len(comparison.pairing.sizes):,} clusters",
            MUTED,
        ),
    )


def _detects(mde: float | None) -> Text | None:
    if not mde:
        return None
    if attainable(mde) is None:
        return Text.assemble(("detects ", MUTED), "none")
    return Text.assemble(("detects ≥ ", MUTED), number(mde))


def method_line(comparison: Comparison) -> str:
    return (
        f"The interval is the {comparison.estimate.method} one: {comparison.method_reason}."
        if comparison.estimate
        else ""
    )


def alarm_line(alarm: Alarm) -> Text:
    return Text.assemble(
        badge("! GUARDRAIL", BAD),
        " ",
        safe(f"{alarm.scenario} {alarm.score:.0f}", f"bold {BAD}"),
        "  ",
        safe(alarm.reason),
    )


def problems(report: RunReport) -> list[str]:
    """What stands in the place of a verdict."""
    if report.comparison is None and report.is_live:  # It may yet be graded in full.
        return [report.chosen_runs.note] if report.chosen_runs.note else []
    return report.why_no_verdict


def cluster_line(pairing: Pairing, cluster: Cluster) -> Text:
    joined = safe(f"via {listed(cluster.links, 3)}" if cluster.links else "stands alone", MUTED)
    if cluster.delta is None:
        return dotted(safe(cluster.name, "bold"), Text(f"mean {number(cluster.mean)}"), joined)
    return dotted(
        Text.assemble(safe(cluster.name, "bold"), " ", delta_text(cluster.delta, 0)),
        Text(f"carries {signed(pairing.carried_by(cluster))}"),
        Text(f"{signed(pairing.delta_without(cluster))} without"),
        joined,
    )

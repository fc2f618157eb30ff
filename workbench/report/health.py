"""The doctor's findings."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from workbench.errors import counted, listed
from workbench.health.doctor import Health
from workbench.health.finding import Finding
from workbench.report.grid import Column, Grid, name_width
from workbench.report.safe import safe
from workbench.report.styles import ACCENT, BAD, MUTED, WARN

_STYLES = {"always-fails": BAD, "self-match": BAD, "saturated": MUTED}


def health_title(health: Health) -> Text:
    seen = f"  {counted(len(health.findings), 'finding')}, from its files and {counted(health.runs, 'run')}"
    return Text.assemble(
        safe(health.suite.name, f"bold {ACCENT}"), (seen, MUTED), ("  simulated" * health.simulated, WARN)
    )


def health_lines(health: Health, promoted: bool) -> Iterator[Text]:
    yield health_title(health)
    for finding in health.findings:
        if finding.kind != "saturated":
            yield from finding_lines(finding)
    if health.saturated:
        action = "They are guardrails now." if promoted else "--promote makes them guardrails."
        said = f" {listed(health.saturated, 12)}: every trial of every run passes. {action}"
        yield Text.assemble(("saturated", f"bold {MUTED}"), safe(said))
    yield Text()


def finding_lines(finding: Finding) -> Iterator[Text]:
    yield Text.assemble(
        _kind(finding),
        " ",
        safe(finding.scenario or finding.rubric or "", "bold"),
        "  ",
        safe(finding.message),
    )
    for evidence in finding.evidence[:5]:
        yield safe(f"  {evidence}", MUTED)


def finding_grid(findings: Sequence[Finding]) -> Grid[Finding]:
    subjects = [finding.scenario or finding.rubric or "" for finding in findings]
    columns = [
        Column("Finding", name_width([f.kind for f in findings])),
        Column("In", name_width(subjects, most=24)),
        Column("", 10, grow=1),
    ]

    def cells(finding: Finding) -> list[Text]:
        return [_kind(finding), safe(finding.scenario or finding.rubric or ""), safe(finding.message)]

    return Grid(
        columns,
        findings,
        cells,
        lambda f: (f.kind, f.scenario, f.message),
        "The doctor found no fault in this suite.",
    )


def _kind(finding: Finding) -> Text:
    return Text(finding.kind, f"bold {_STYLES.get(finding.kind, WARN)}")

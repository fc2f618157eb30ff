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
_SHOWN_EVIDENCE = 5


def health_title(health: Health) -> Text:
    seen = f"  {counted(len(health.findings), 'finding')}, from its files and {counted(health.runs, 'run')}"
    title = Text.assemble(safe(health.suite.name, f"bold {ACCENT}"), (seen, MUTED))
    if health.simulated:
        title.append("  simulated", WARN)
    return title


def health_lines(health: Health, *, promoted: bool) -> Iterator[Text]:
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
    yield Text.assemble(_kind(finding), " ", safe(finding.subject, "bold"), "  ", safe(finding.message))
    for evidence in finding.evidence[:_SHOWN_EVIDENCE]:
        yield safe(f"  {evidence}", MUTED)


def finding_grid(findings: Sequence[Finding]) -> Grid[Finding]:
    columns = [
        Column("Finding", name_width([finding.kind for finding in findings])),
        Column("In", name_width([finding.subject for finding in findings], most=24)),
        Column("", 10, grow=1),
    ]

    def cells(finding: Finding) -> list[Text]:
        return [_kind(finding), safe(finding.subject), safe(finding.message)]

    return Grid(
        columns,
        findings,
        cells,
        key=lambda finding: (finding.kind, finding.scenario, finding.message),
        empty="The doctor found no fault in this suite.",
    )


def _kind(finding: Finding) -> Text:
    return Text(finding.kind, f"bold {_STYLES.get(finding.kind, WARN)}")

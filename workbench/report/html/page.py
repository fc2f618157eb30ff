"""What the page says, put through its template."""

from collections.abc import Iterator
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined
from rich.text import Text

from workbench.report import candidates as several
from workbench.report import verdict
from workbench.report.answers import answer_lines
from workbench.report.arms import CANDIDATE, arms_of
from workbench.report.html import charts
from workbench.report.html.text import Table, spans, table_of, tone_of
from workbench.report.html.traces import ShownScenario, shown_scenario
from workbench.report.sections import SECTIONS, Scope
from workbench.report.styles import counts_text, dotted
from workbench.report.why.page import Part, why_parts
from workbench.report.why.summary import flips_line, summary_of
from workbench.tasks.candidates import Candidates
from workbench.tasks.explaining import explain_to_end
from workbench.tasks.run_report import RunReport
from workbench.triage.scenarios import changed_or_failing

_MOST_SCENARIOS = 60
_LEAST_SCENARIOS = 10
_ANY_WIDTH = 200
_MEANINGS = {
    "improvement": "The candidate did better than the baseline, by more than chance explains.",
    "regression": "The candidate did worse than the baseline, by more than chance explains.",
    "no-reliable-change": "These runs cannot tell the two apart. That does not make them equal.",
}


@dataclass(frozen=True)
class _Block:
    title: str
    about: str
    table: Table | None
    lines: list[Text]


def comparison_html(candidates: Candidates) -> str:
    templates = Environment(
        loader=PackageLoader("workbench.report.html", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["spans"] = spans
    most_scenarios = max(_LEAST_SCENARIOS, _MOST_SCENARIOS // len(candidates.reports))
    is_one = len(candidates.reports) == 1
    return templates.get_template("page.html").render(
        title=verdict.title(candidates.reports[0]) if is_one else several.candidates_title(candidates),
        forest=None if is_one else _forest(candidates),
        candidates=[_candidate(report, most_scenarios) for report in candidates.best_first],
    )


def _forest(candidates: Candidates) -> dict[str, object]:
    reports = candidates.best_first
    intervals, ticks = charts.forest(
        [report.estimate for report in reports], several.forest_reach(candidates)
    )
    names = several.display_names(candidates)
    rows = []
    for report, interval in zip(reports, intervals, strict=True):
        rows.append((names[id(report)], tone_of(verdict.short_verdict(report)), interval))
    return {
        "rows": rows,
        "ticks": ticks,
        "table": table_of(several.forest_grid(candidates, _ANY_WIDTH), most=len(reports)),
        "lines": [several.baseline_line(candidates), several.correction_sentence(candidates)],
    }


def _candidate(report: RunReport, most_scenarios: int) -> dict[str, object]:
    comparison = report.comparison
    estimate = report.estimate
    explanation = explain_to_end(report)
    scenarios, left_out = _scenarios(report, most_scenarios)
    return {
        "name": report.run.name,
        "outcome": verdict.short_verdict(report),
        "tone": tone_of(verdict.short_verdict(report)),
        "headline": verdict.headline(report),
        "lines": list(_verdict_lines(report)),
        "figures": verdict.figures(comparison) if comparison else Text(),
        "distribution": charts.distribution(estimate, report.chosen_runs.options.margin)
        if estimate
        else None,
        "bars": charts.scenario_bars(report.pairing) if estimate else [],
        "flips": flips_line(report.flips) if report.flips else Text(),
        "summary": [sentence.text for sentence in summary_of(explanation)] + explanation.findings.notes,
        "why": [_why_block(part) for part in why_parts(explanation, _ANY_WIDTH)],
        "has_deltas": report.has_deltas,
        "scenarios": scenarios,
        "left_out": left_out,
        "sections": list(_sections(report)),
        "notes": report.notes,
        "arms": [
            (role, dotted(verdict.provenance(run.manifest), counts_text(run.counts, run.planned)))
            for role, run in arms_of(report, alone=CANDIDATE)
        ],
    }


def _verdict_lines(report: RunReport) -> Iterator[Text | str]:
    comparison = report.comparison
    yield from (verdict.alarm_line(alarm) for alarm in report.alarms)
    if comparison and comparison.verdict in _MEANINGS:
        yield _MEANINGS[comparison.verdict]
    yield from answer_lines(report)
    yield from verdict.problems(report)
    if comparison and comparison.estimate:
        yield from comparison.scope_notes
        if comparison.advice:
            yield comparison.advice
        yield verdict.method_line(comparison)


def _why_block(part: Part) -> _Block:
    return _Block(part.title, part.about, table_of(part.table), [row.text for row in part.rows])


def _scenarios(report: RunReport, most: int) -> tuple[list[ShownScenario], int]:
    """With how many are left out. Alarms and the worst come first, and the best gains keep some room."""
    pairs = changed_or_failing(report.pairing)
    if report.has_deltas:
        alarmed = {alarm.scenario for alarm in report.alarms}
        pairs = [pair for pair in pairs if pair.delta or pair.id in alarmed]
    shown = pairs
    if len(pairs) > most:
        gains = [pair for pair in pairs[most:] if (pair.delta or 0) > 0][-(most // 4) :]
        shown = pairs[: most - len(gains)] + gains
    return [shown_scenario(report, pair) for pair in shown], len(pairs) - len(shown)


def _sections(report: RunReport) -> Iterator[_Block]:
    scope = Scope(report, pairs=())
    for section in SECTIONS:
        if not section.in_html:
            continue
        content = section.content(scope)
        table = table_of(content.table)
        lines = [line for line in content.lines if line]
        if table or lines:
            yield _Block(section.title, "", table, lines)

"""A judge's agreement with labels, as lines of text."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.text import Text

from workbench.calibration.calibrate import FamilyLean, JudgeReport
from workbench.calibration.correction import Corrected
from workbench.calibration.evidence import JudgedExample
from workbench.calibration.noise import JudgeNoise
from workbench.errors import counted
from workbench.report.grid import Column, Grid, name_width
from workbench.report.printer import Printer
from workbench.report.safe import safe
from workbench.report.styles import (
    BAD,
    GOOD,
    MUTED,
    WARN,
    interval,
    number,
    pass_or_fail,
    points_interval,
    signed,
)
from workbench.stats.agreement import FEW_LABELS, Agreement, Interval
from workbench.tasks import exit_codes
from workbench.tasks.calibrating import TableCalibration

_SHOWN_DISAGREEMENTS = 10


def rate_text(value: float | None, bounds: Interval | None, digits: int = 2) -> Text:
    text = Text(number(value, digits))
    if bounds:
        low, high = bounds
        text.append(f" [{number(low, digits)}, {number(high, digits)}]", MUTED)
    return text


def gate_warning(exit_code: int, min_kappa: float | None) -> str:
    if exit_code == exit_codes.WORSE:
        return f"Kappa is below --min-kappa {min_kappa}."
    return f"Kappa is unmeasured, so it may be below --min-kappa {min_kappa}."


def table_lines(table: TableCalibration) -> Iterator[Text]:
    yield from _agreement_lines(table.agreement, digits=3)
    yield Text(f"{table.left_out:,} rows lack a verdict or a label.")


def _agreement_lines(result: Agreement, digits: int = 2) -> Iterator[Text]:
    """The counts of verdicts against labels, with a figure beside each row, and what they mean."""

    def with_figure(row: Text, name: str, value: float | None, bounds: Interval | None) -> Text:
        return Text.assemble(row, (f"    {name:<6}", "bold"), rate_text(value, bounds, digits))

    size = f"n {result.n:,}"
    header = Text(f"{size:<10}{'label pass':>12}{'label fail':>12}", MUTED)
    passes = Text.assemble(("judge pass", MUTED), _agreeing(result.tp), _disagreeing(result.fp))
    fails = Text.assemble(("judge fail", MUTED), _disagreeing(result.fn), _agreeing(result.tn))
    yield with_figure(header, "kappa", result.kappa, result.kappa_ci)
    yield with_figure(passes, "TPR", result.tpr, result.tpr_ci)
    yield with_figure(fails, "TNR", result.tnr, result.tnr_ci)
    said = _agreement_in_words(result)
    if result.weighted:
        said += " Rates are weighted for the balanced queue."
    yield Text(said)


def _agreeing(count: int) -> Text:
    return Text(f"{count:>12,}", GOOD)


def _disagreeing(count: int) -> Text:
    return Text(f"{count:>12,}", BAD if count else MUTED)


def _agreement_in_words(result: Agreement) -> str:
    """By the ends of kappa's interval as well as its middle."""
    if result.kappa is None or result.kappa_ci is None:
        return "Kappa is undefined: every verdict and label is the same. Label examples of the other kind."
    if result.n < FEW_LABELS:
        return "These are too few labels to read anything from. Label 50 or more."
    at_worst = _kappa_in_words(result.kappa_ci[0])
    at_best = _kappa_in_words(result.kappa_ci[1])
    if at_worst == at_best:
        said = f"Agreement is {at_worst}."
    else:
        said = f"Agreement looks {_kappa_in_words(result.kappa)}, and could be {at_worst} to {at_best}."
    low, high = result.leniency_ci
    if low > 0 or high < 0:
        way = "lenient" if result.leniency > 0 else "strict"
        said += f" The judge is {way} by {abs(result.leniency):.0f} points."
    if result.more_labels:
        said += f" About {result.more_labels:,} more labels would narrow kappa to ±0.1."
    return said


def _kappa_in_words(kappa: float) -> str:
    if kappa < 0.4:
        return "poor"
    if kappa < 0.6:
        return "moderate"
    if kappa < 0.8:
        return "good"
    return "very good"


def report_lines(report: JudgeReport) -> Iterator[Text]:
    if report.agreement:
        yield from _agreement_lines(report.agreement)
    else:
        yield Text("Agreement is unmeasured: it needs sampled labels on both of the judge's verdicts.", WARN)
    yield from _label_warnings(report)
    if report.held_out:
        yield _kappa_line("Held out", report.held_out, "labels")
    if report.between_labellers:
        yield _kappa_line("Labellers", report.between_labellers, "pairs: the ceiling for any judge")
    yield from _noise_lines(report.noise)
    for family, result in report.by_family.items():
        leniency = f"{signed(result.leniency)} {interval(*result.leniency_ci)} to "
        yield _line("Leniency", leniency, safe(family), (f" ({result.n:,} labels)", MUTED))
    if lean := report.lean:
        yield _lean_line(lean)
    if report.corrected:
        yield from _corrected_lines(report.corrected)


def _label_warnings(report: JudgeReport) -> Iterator[Text]:
    origins = Counter(each.example.selection for each in report.judged)
    counts = {
        "without this judge's verdict, so left out": report.unjudged,
        "given under an older wording; `label --reconfirm` asks again": report.stale_labels,
        "picked in triage, so kept out of the estimates": origins["picked"],
        "imported, and taken as a random sample": origins["imported"],
    }
    for said, count in counts.items():
        if count:
            yield Text(f"{counted(count, 'label')} {said}.", WARN)


def _kappa_line(name: str, result: Agreement, counted_in: str) -> Text:
    return _line(name, "kappa ", rate_text(result.kappa, result.kappa_ci), f" on {result.n:,} {counted_in}")


def _lean_line(lean: FamilyLean) -> Text:
    size = f"{lean.points:.1f} points {interval(*lean.ci)} toward {lean.lenient_to} over {lean.compared_with}"
    if lean.is_reliable:
        return _line("", safe(f"It leans {size}.", WARN))
    return _line("", safe(f"No reliable lean: {size}.", MUTED))


def _corrected_lines(corrected: Corrected) -> Iterator[Text]:
    for rate in corrected.rates:
        bounds = (max(0.0, rate.estimate.low), min(100.0, rate.estimate.high))
        shown = rate_text(rate.estimate.delta, bounds, digits=1)
        yield _line("Corrected", safe(rate.run), f" pass rate {rate.judged:.1f} → ", shown)
    if delta := corrected.delta:
        said = (
            f"delta {signed(corrected.judged_delta)} → {signed(delta.delta)} "
            f"{points_interval(delta.low, delta.high)}"
        )
        yield _line("Corrected", said, (" (a diagnostic, never the gate)", MUTED))


def _noise_lines(noise: JudgeNoise | None) -> Iterator[Text]:
    if noise is None:
        yield _line("Own noise", ("unmeasured; `calibrate --repeats 3` grades the same traces again", MUTED))
        return
    low, high = noise.flip_rate_ci
    yield _line(
        "Own noise",
        f"{noise.flip_rate:.1%} of verdicts flip [{low:.1%}, {high:.1%}]",
        (f" ({noise.traces} traces, {noise.repeats} times)", MUTED),
    )
    if noise.mde is not None and noise.mde_cost is not None:
        yield _line("", f"That costs about {noise.mde_cost:.1f} points of an MDE of {noise.mde:.1f}.")


def _line(name: str, *parts: str | Text | tuple[str, str]) -> Text:
    return Text.assemble((f"{name:<11}", MUTED), *parts)


def print_reports(reports: Sequence[JudgeReport]) -> None:
    out = Printer()
    overview = report_grid(reports)
    if reports:
        out.grid(overview)
    else:
        out.line(overview.empty)
    for report in reports:
        out.line()
        out.line(Text.assemble(safe(report.rubric, "bold"), (" judged by ", MUTED), safe(report.judge)))
        out.lines(report_lines(report))
        out.grid(disagreement_grid(report), _SHOWN_DISAGREEMENTS, "The Calibration screen opens each.")


def report_grid(reports: Sequence[JudgeReport]) -> Grid[JudgeReport]:
    columns = [
        Column("Rubric", name_width([report.rubric for report in reports], most=18)),
        Column("Judge", 16, grow=1),
        Column("n", 5, right=True),
        Column("Kappa", 19),
        Column("TPR", 4),
        Column("TNR", 4),
    ]
    return Grid(
        columns,
        reports,
        _report_cells,
        key=lambda report: (report.rubric, report.judge),
        empty="There is nothing to calibrate: it takes a rubric and a judge.",
    )


def _report_cells(report: JudgeReport) -> list[Text]:
    judge = safe(report.judge)
    if report.simulated:
        judge = Text.assemble(("simulated ", WARN), judge)
    names = [safe(report.rubric, "bold"), judge]
    result = report.agreement
    if result is None:
        unknown = number(None)
        return [
            *names,
            Text(f"{len(report.judged):,}"),
            Text("unmeasured", MUTED),
            Text(unknown),
            Text(unknown),
        ]
    return [
        *names,
        Text(f"{result.n:,}"),
        rate_text(result.kappa, result.kappa_ci),
        Text(number(result.tpr, 2)),
        Text(number(result.tnr, 2)),
    ]


def disagreement_grid(report: JudgeReport | None) -> Grid[JudgedExample]:
    judged = report.disagreements if report else []
    columns = [
        Column("Disagreement", name_width([each.example.scenario for each in judged], least=12, most=22)),
        Column("Label", 6),
        Column("Judge", 6),
        Column("", 8, from_width=100),
        Column("The judge's reason", 10, grow=1),
    ]

    def cells(each: JudgedExample) -> list[Text]:
        return [
            safe(each.example.scenario),
            pass_or_fail(each.labelled.passed),
            pass_or_fail(each.passed),
            Text("held out" if each.example.held_out else "", MUTED),
            safe(each.reason),
        ]

    if report and report.judged:
        empty = f"No disagreement in {counted(len(report.judged), 'label')} with this judge's verdict."
    else:
        empty = "No label has this judge's verdict yet, so none can be compared."
    return Grid(columns, judged, cells, key=lambda each: each.example.id, empty=empty)

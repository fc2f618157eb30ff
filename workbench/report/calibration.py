"""A judge's agreement with labels, as lines of text."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from workbench.calibration.calibrate import JudgeReport
from workbench.calibration.evidence import JudgedExample, reading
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
from workbench.stats.agreement import Agreement, Interval


def rate_text(value: float | None, bounds: Interval | None, digits: int = 2) -> Text:
    around = f" [{number(bounds[0], digits)}, {number(bounds[1], digits)}]" if bounds else ""
    return Text.assemble(number(value, digits), (around, MUTED))


def agreement_lines(result: Agreement, digits: int = 2) -> Iterator[Text]:
    def matrix_row(name: str, passes: int, fails: int, agreeing: int) -> Text:
        cells = (
            (f"{count:>12,}", GOOD if at == agreeing else BAD if count else MUTED)
            for at, count in enumerate((passes, fails))
        )
        return Text.assemble((f"{name:<10}", MUTED), *cells)

    rows = [
        (
            Text(f"{'n ' + format(result.n, ','):<10}{'label pass':>12}{'label fail':>12}", MUTED),
            "kappa",
            result.kappa,
            result.kappa_ci,
        ),
        (matrix_row("judge pass", result.tp, result.fp, 0), "TPR", result.tpr, result.tpr_ci),
        (matrix_row("judge fail", result.fn, result.tn, 1), "TNR", result.tnr, result.tnr_ci),
    ]
    for row, name, value, bounds in rows:
        yield Text.assemble(row, (f"    {name:<6}", "bold"), rate_text(value, bounds, digits))
    yield Text(reading(result) + " Rates are weighted for the balanced queue." * result.weighted)


def report_lines(report: JudgeReport) -> Iterator[Text]:
    if report.agreement:
        yield from agreement_lines(report.agreement)
    else:
        yield Text("Agreement is unmeasured: it needs sampled labels on both of the judge's verdicts.", WARN)
    picked = sum(each.example.selection == "picked" for each in report.judged)
    for count, said in (
        (report.unjudged, "without this judge's verdict, so left out"),
        (report.stale_labels, "given under an older wording; `label --reconfirm` asks again"),
        (picked, "picked in triage, so kept out of the estimates"),
        (
            sum(each.example.selection == "imported" for each in report.judged),
            "imported, and taken as a random sample",
        ),
    ):
        if count:
            yield Text(f"{counted(count, 'label')} {said}.", WARN)
    for name, result in (("Held out", report.held_out), ("Labellers", report.between_labellers)):
        if result:
            ceiling = " pairs: the ceiling for any judge" if name == "Labellers" else " labels"
            yield _line(
                name, "kappa ", rate_text(result.kappa, result.kappa_ci), f" on {result.n:,}{ceiling}"
            )
    yield from _noise_lines(report)
    for family, result in report.by_family.items():
        yield _line(
            "Leniency",
            f"{signed(result.leniency)} {interval(*result.leniency_ci)} to ",
            safe(family),
            (f" ({result.n:,} labels)", MUTED),
        )
    if lean := report.lean:
        found = "It leans" if lean.ci[0] > 0 else "No reliable lean:"
        said = (
            f"{found} {lean.points:.1f} points {interval(*lean.ci)} toward "
            f"{lean.lenient_to} over {lean.compared_with}."
        )
        yield _line("", safe(said, WARN if lean.ci[0] > 0 else MUTED))
    if corrected := report.corrected:
        for rate in corrected.rates:
            bounds = (max(0.0, rate.estimate.low), min(100.0, rate.estimate.high))
            yield _line(
                "Corrected",
                safe(rate.run),
                f" pass rate {rate.judged:.1f} → ",
                rate_text(rate.estimate.delta, bounds, 1),
            )
        if delta := corrected.delta:
            said = (
                f"delta {signed(corrected.judged_delta)} → {signed(delta.delta)} "
                f"{points_interval(delta.low, delta.high)}"
            )
            yield _line("Corrected", said, (" (a diagnostic, never the gate)", MUTED))


def _noise_lines(report: JudgeReport) -> Iterator[Text]:
    if (noise := report.noise) is None:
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
    out, overview = Printer(), report_grid(reports)
    out.grid(overview) if reports else out.line(overview.empty)
    for report in reports:
        out.lines(
            [
                "",
                Text.assemble(safe(report.rubric, "bold"), (" judged by ", MUTED), safe(report.judge)),
                *report_lines(report),
            ]
        )
        out.grid(disagreement_grid(report), 10, "The Calibration screen opens each.")


def report_grid(reports: Sequence[JudgeReport]) -> Grid[JudgeReport]:
    columns = [
        Column("Rubric", name_width([report.rubric for report in reports], most=18)),
        Column("Judge", 16, grow=1),
        Column("n", 5, right=True),
        Column("Kappa", 19),
        Column("TPR", 4),
        Column("TNR", 4),
    ]

    def cells(report: JudgeReport) -> list[Text]:
        result = report.agreement
        return [
            safe(report.rubric, "bold"),
            Text.assemble(("simulated " * report.simulated, WARN), safe(report.judge)),
            Text(f"{result.n if result else len(report.judged):,}"),
            rate_text(result.kappa, result.kappa_ci) if result else Text("unmeasured", MUTED),
            *(Text(number(rate, 2)) for rate in ((result.tpr, result.tnr) if result else (None, None))),
        ]

    return Grid(
        columns,
        reports,
        cells,
        lambda r: (r.rubric, r.judge),
        "There is nothing to calibrate: it takes a rubric and a judge.",
    )


def disagreement_grid(report: JudgeReport | None) -> Grid[JudgedExample]:
    judged = report.disagreements if report else []
    columns = [
        Column("Disagreement", name_width([each.example.scenario for each in judged], 12, 22)),
        *(
            Column("Label", 6),
            Column("Judge", 6),
            Column("", 8, from_width=100),
            Column("The judge's reason", 10, grow=1),
        ),
    ]

    def cells(each: JudgedExample) -> list[Text]:
        return [
            safe(each.example.scenario),
            *(pass_or_fail(each.labelled.passed), pass_or_fail(each.passed)),
            Text("held out" * each.example.held_out, MUTED),
            safe(each.reason),
        ]

    compared = len(report.judged) if report else 0
    empty = (
        f"No disagreement in {counted(compared, 'label')} with this judge's verdict."
        if compared
        else "No label has this judge's verdict yet, so none can be compared."
    )
    return Grid(columns, judged, cells, lambda each: each.example.id, empty)

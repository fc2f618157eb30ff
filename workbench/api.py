"""The public Python API. It returns plain values, so that the insides stay free to change."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from workbench.errors import WorkbenchError
from workbench.report import verdict
from workbench.report.answers import answer_lines
from workbench.report.payloads.comparison import comparison_payload
from workbench.report.payloads.run import run_payload
from workbench.stats.choice import MethodChoice
from workbench.stats.estimate import Scope
from workbench.tasks.choosing import CompareOptions, ImportOptions, choose_runs, report_for_verdict
from workbench.tasks.run_report import RunReport
from workbench.tasks.workspaces import find_workspace, require_workspace

Location = str | PathLike[str]


@dataclass(frozen=True)
class Result:
    """What a function of the API found."""

    run: str
    """The run's id, or the file that it was read from."""
    mean: float | None
    verdict: str | None
    exit_code: int
    summary: str
    data: dict[str, Any] = field(repr=False)
    """What the matching command prints with --json."""


def load_run(
    run: Location,
    *,
    workspace: Location | None = None,
    score: str | None = None,
    cluster_by: Sequence[str] = (),
) -> Result:
    """As `workbench show`."""
    imports = ImportOptions(score=score, cluster_by=cluster_by)
    report = choose_runs(find_workspace(_path(workspace)), str(run), imports=imports).report()
    return _result(report, str(run), report.exit_code, run_payload(report))


def compare_runs(
    candidate: Location | Result,
    baseline: Location | Result | None = None,
    *,
    workspace: Location | None = None,
    method: Literal["auto", "bootstrap", "calibrated"] = "auto",
    targets: Sequence[str] = (),
    allow_partial: bool = False,
    score: str | None = None,
    cluster_by: Sequence[str] = (),
    margin: float | None = None,
    scope: Literal["similar", "suite"] | None = None,
) -> Result:
    """As `workbench compare`. With `method="auto"`, a method in workbench.toml applies."""
    report = report_for_verdict(
        find_workspace(_path(workspace)),
        _reference(candidate),
        _baseline_reference(baseline),
        ImportOptions(score=score, cluster_by=cluster_by),
        replace(_options(method, margin, scope), targets=tuple(targets), allow_partial=allow_partial),
    )
    return _result(report, _reference(candidate), report.comparison_exit_code, comparison_payload(report))


def run_suite(
    suite: str,
    agent: str,
    *,
    workspace: Location | None = None,
    name: str | None = None,
    trials: int | None = None,
    baseline: Location | Result | None = None,
    method: Literal["auto", "bootstrap", "calibrated"] = "auto",
    margin: float | None = None,
    scope: Literal["similar", "suite"] | None = None,
    until_decided: bool = False,
) -> Result:
    """As `workbench run`. It starts its own event loop, so from async code call it in a thread."""
    from workbench.tasks.running import RunRequest, run_and_compare

    request = RunRequest(suite=suite, agent=agent, name=name, trials=trials, until_decided=until_decided)
    options = _options(method, margin, scope)
    report = run_and_compare(
        require_workspace(_path(workspace)), request, _baseline_reference(baseline), options
    )
    return _result(report, report.run.id, report.exit_code, run_payload(report))


def _options(method: MethodChoice, margin: float | None, scope: Scope | None) -> CompareOptions:
    if margin is not None and not margin > 0:
        raise WorkbenchError(f"The margin is {margin:g}. Give points, above 0 and up to 100.")
    return CompareOptions(method=None if method == "auto" else method, margin=margin, scope=scope)


def _result(report: RunReport, reference: str, exit_code: int, data: dict[str, Any]) -> Result:
    lines = [
        verdict.title(report),
        verdict.headline(report),
        *answer_lines(report),
        *verdict.problems(report),
    ]
    lines += [verdict.alarm_line(alarm) for alarm in report.alarms]
    return Result(
        run=report.run.id if report.run.folder else reference,
        mean=report.run.mean,
        verdict=report.comparison.verdict if report.comparison else data.get("verdict"),
        exit_code=exit_code,
        summary="\n".join(str(line).strip() for line in lines),
        data=data,
    )


def _reference(run: Location | Result) -> str:
    if isinstance(run, Result):
        return run.run
    return str(run)


def _baseline_reference(baseline: Location | Result | None) -> str | None:
    if baseline is None:
        return None
    return _reference(baseline)


def _path(folder: Location | None) -> Path | None:
    if folder is None:
        return None
    return Path(folder)

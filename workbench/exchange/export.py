"""Runs as the score table that reads back into them."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

from workbench.errors import WorkbenchError
from workbench.exchange import details
from workbench.exchange.columns import (
    CHECK_CODE,
    END_STATE,
    EXPORTED,
    MEASURES,
    RUN_DETAILS,
    TOOL_CALLS_UNKNOWN,
    TRIAL_DETAILS,
)
from workbench.files.cells import join_list
from workbench.files.records import plain
from workbench.files.tables import format_table
from workbench.records.chat import to_lossless_chat
from workbench.records.links import CLUSTER
from workbench.records.run import Run, ScenarioResult
from workbench.records.state import EndState
from workbench.records.trial import FULL_SCORE, Criterion, Grade, Trial


def export_runs(runs: Sequence[Run], form: str) -> str:
    """One row a planned trial. JSONL also carries the input, the messages and the end state."""
    _refuse_a_run_named_twice(runs)
    return format_table(_rows(runs, form), EXPORTED[form], form)


def _refuse_a_run_named_twice(runs: Sequence[Run]) -> None:
    for run, other in combinations(runs, 2):
        if not run.is_same_as(other):
            continue
        remedy = "Name the baseline by its id, which `workbench runs` lists."
        if run.folder is None:
            remedy = "Name another file as the baseline."
        raise WorkbenchError(
            f"Both names stand for {run.id}, and a run is not compared with itself. {remedy}"
        )


def _rows(runs: Sequence[Run], form: str) -> Iterator[dict[str, Any]]:
    names = [run.name for run in runs]
    # Rows that share a name would come back as one run.
    if len(set(names)) < len(names):
        names = [f"{number} {name}" for number, name in enumerate(names, 1)]
    for run, name in zip(runs, names, strict=True):
        yield from _run_rows(run, name, form)


def _run_rows(run: Run, name: str, form: str) -> Iterator[dict[str, Any]]:
    about_run = {
        "run": name,
        "suite": run.manifest.suite,
        "version": run.manifest.suite_version,
        "model": run.manifest.model,
        "judge": run.grading.judge,
        "simulated": run.is_simulated,
    }
    # The details can list every scenario, so only the run's first row has them.
    once = {RUN_DETAILS: details.write_cell(details.run_details(run, form), details.RunDetails, form)}
    for result in run.results.values():
        for row in _scenario_rows(run, result, form):
            yield about_run | row | once
            once = {}


def _scenario_rows(run: Run, result: ScenarioResult, form: str) -> Iterator[dict[str, Any]]:
    scenario = result.scenario
    about_scenario = {
        "scenario": scenario.id,
        "cluster": join_list(link.removeprefix(CLUSTER) for link in scenario.links),
        "tags": join_list(scenario.tags),
        "guardrail": scenario.guardrail,
        "input": scenario.input,
        "input_fingerprint": scenario.fingerprint,
        "criteria_fingerprint": run.grading.fingerprints.get(scenario.id),
        CHECK_CODE: (run.grading.check_code or {}).get(scenario.id),
    }
    for number in result.grades:
        yield about_scenario | _trial_row(run, result, number, form)
    # Trials that never ran stay as rows, or the run would come back looking complete.
    for _ in range(result.pending):
        yield about_scenario | {"reason": details.NOT_RUN}


def _trial_row(run: Run, result: ScenarioResult, number: int, form: str) -> dict[str, Any]:
    grade = result.grades[number]
    trial = result.trials.get(number)
    trial_details = details.trial_details(trial, grade, result.scenario)
    row = _grade_cells(grade, form)
    row["trial"] = number
    row[TRIAL_DETAILS] = details.write_cell(trial_details, details.TrialDetails, form)
    if trial is None:
        return row
    for name in MEASURES:
        row[name] = getattr(trial, name)
    if form == "jsonl":
        row["calls"] = [plain(call) for call in trial.calls]
        row |= _trace_cells(run, trial)
    return row


def _grade_cells(grade: Grade, form: str) -> dict[str, Any]:
    cells: dict[str, Any] = {"outcome": grade.outcome}
    if grade.score is not None:
        cells["score"] = round(grade.score / FULL_SCORE, 11)
    if grade.outcome == "errored":
        cells["reason"] = grade.error
    elif grade.failures:
        cells["reason"] = grade.reason
    if grade.criteria:
        cells["criteria"] = details.write_cell(list(grade.criteria), list[Criterion], form)
    return cells


def _trace_cells(run: Run, trial: Trial) -> dict[str, Any]:
    """A trial whose trace cannot be read is exported without it."""
    try:
        trace = run.trace_of(trial)
    except WorkbenchError:
        return {}
    cells: dict[str, Any] = {
        "messages": [to_lossless_chat(message) for message in trace.messages],
        "metadata": trace.metadata,
    }
    if trace.end_state is not None:
        cells[END_STATE] = plain(trace.end_state, EndState)
    if trace.tool_calls_unknown:
        cells[TOOL_CALLS_UNKNOWN] = True
    return cells

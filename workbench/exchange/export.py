"""Runs as the score table that reads back into them."""

from collections.abc import Iterator, Sequence
from typing import Any

from workbench.errors import WorkbenchError
from workbench.exchange import details
from workbench.exchange.details import CHECK_CODE, RUN_DETAILS, TRIAL_DETAILS
from workbench.exchange.importers.table_rows import ROLES
from workbench.files.cells import join_list
from workbench.files.records import plain
from workbench.files.tables import format_table
from workbench.records.chat import (
    to_lossless_chat,
)
from workbench.records.run import Run, ScenarioResult
from workbench.records.trial import FULL_SCORE, Criterion

_DETAILS = (CHECK_CODE, TRIAL_DETAILS, RUN_DETAILS)
_COLUMNS = {"csv": (*ROLES[: ROLES.index("input")], "criteria", *_DETAILS), "jsonl": (*ROLES, *_DETAILS)}


def export_runs(runs: Sequence[Run], form: str) -> str:
    """One row a planned trial. JSONL also carries the input and the messages."""
    folders = [run.folder for run in runs if run.folder]
    if len(set(folders)) < len(folders):
        raise WorkbenchError(
            f"Both names stand for {runs[0].id}, and a run is not compared with itself. "
            "Name the baseline by its id, which `workbench runs` lists."
        )
    labels = [run.name for run in runs]
    if len(set(labels)) < len(labels):
        labels = [f"{number} {name}" for number, name in enumerate(labels, 1)]
    rows = (row for run, label in zip(runs, labels, strict=True) for row in _run_rows(run, label, form))
    return format_table(rows, _COLUMNS[form], form)


def _run_rows(run: Run, label: str, form: str) -> Iterator[dict[str, Any]]:
    about_run = {
        "run": label,
        "suite": run.manifest.suite,
        "version": run.manifest.suite_version,
        "model": run.manifest.model,
        "judge": run.grading.judge,
        "simulated": run.is_simulated,
    }
    # The details can list every scenario, so only the run's first row has them.
    once = {RUN_DETAILS: details.write_cell(details.run_details(run), details.RunDetails, form)}
    for result in run.results.values():
        for row in _scenario_rows(run, result, form):
            yield about_run | row | once
            once = {}


def _scenario_rows(run: Run, result: ScenarioResult, form: str) -> Iterator[dict[str, Any]]:
    scenario = result.scenario
    about_scenario = {
        "scenario": scenario.id,
        "cluster": join_list(link.removeprefix("cluster ") for link in scenario.links),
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
    more = details.trial_details(trial, grade, result.scenario.persona)
    row: dict[str, Any] = {
        "trial": number,
        "outcome": grade.outcome,
        TRIAL_DETAILS: details.write_cell(more, details.TrialDetails, form),
    }
    if grade.score is not None:
        row["score"] = round(grade.score / FULL_SCORE, 11)
    if grade.outcome == "errored":
        row["reason"] = grade.error
    elif grade.failures:
        row["reason"] = grade.reason
    if grade.criteria:
        row["criteria"] = details.write_cell(list(grade.criteria), list[Criterion], form)
    if trial is None:
        return row
    row |= {name: getattr(trial, name) for name in (*details.COUNTS, *details.AMOUNTS)}
    if form == "jsonl":
        row["calls"] = [plain(call) for call in trial.calls]
        try:
            trace = run.trace_of(trial)
        except WorkbenchError:
            return row
        row["messages"] = [to_lossless_chat(message) for message in trace.messages]
        row["metadata"] = trace.metadata
    return row

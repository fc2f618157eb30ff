"""Runs as the score table that reads back into them."""

from collections.abc import Iterator, Sequence
from typing import Any

from workbench.errors import WorkbenchError
from workbench.files.cells import join_list
from workbench.files.records import plain
from workbench.files.tables import format_table
from workbench.importers.table import AMOUNTS, COUNTS, ROLES
from workbench.records.run import Run, ScenarioResult
from workbench.records.trial import FULL_SCORE

_CSV_COLUMNS = ROLES[: ROLES.index("input")]


def export_runs(runs: Sequence[Run], form: str) -> str:
    """One row a planned trial. JSONL also carries the criteria and the messages."""
    names = [run.name for run in runs]
    labels = (
        names
        if len(set(names)) == len(names)
        else [f"{number} {name}" for number, name in enumerate(names, 1)]
    )
    rows = (
        row for run, label in zip(runs, labels, strict=True) for row in _rows(run, label, form == "jsonl")
    )
    return format_table(rows, ROLES if form == "jsonl" else _CSV_COLUMNS, form)


def _rows(run: Run, label: str, in_full: bool) -> Iterator[dict[str, Any]]:
    manifest = run.manifest
    for name, result in run.results.items():
        scenario = result.scenario
        common = {
            "run": label,
            "suite": manifest.suite,
            "version": manifest.suite_version,
            "model": manifest.model,
            "judge": run.grading.judge,
            "simulated": run.is_simulated,
            "scenario": name,
            "cluster": join_list(link.removeprefix("cluster ") for link in scenario.links),
            "tags": join_list(scenario.tags),
            "guardrail": scenario.guardrail,
            "input": scenario.input,
            "input_fingerprint": scenario.fingerprint,
            "criteria_fingerprint": run.grading.fingerprints.get(name),
        }
        for number in result.grades:
            yield common | _trial(run, result, number, in_full)
        # Trials that never ran stay as ungraded rows, or the run would come back looking complete.
        yield from [common | {"reason": "it did not run"}] * result.pending


def _trial(run: Run, result: ScenarioResult, number: int, in_full: bool) -> dict[str, Any]:
    grade, trial = result.grades[number], result.trials.get(number)
    row: dict[str, Any] = {
        "trial": number,
        "score": None if grade.score is None else round(grade.score / FULL_SCORE, 11),
        "outcome": grade.outcome,
        "reason": grade.error if grade.outcome == "errored" else grade.reason if grade.failures else "",
    }
    if trial:
        row |= {name: getattr(trial, name) for name in (*COUNTS, *AMOUNTS)}
    if trial and in_full:
        row |= {
            "criteria": [plain(each) for each in grade.criteria],
            "calls": [plain(call) for call in trial.calls],
        }
        try:
            trace = run.read_trace(trial)
        except WorkbenchError:
            return row
        row |= {"messages": [message.to_chat() for message in trace.messages], "metadata": trace.metadata}
    return row

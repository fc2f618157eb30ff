"""The JSON of one scenario's trials."""

from workbench.errors import WorkbenchError
from workbench.records.chat import to_chat
from workbench.records.run import Run
from workbench.records.trial import Criterion, Grade
from workbench.report.payloads.parts import Json
from workbench.report.payloads.run import run_payload
from workbench.tasks.run_report import RunReport


def scenario_payload(report: RunReport, scenario: str) -> Json:
    """The run's report, and that scenario's trials in both runs."""
    baseline_trials = trials_payload(report.baseline, scenario) if report.baseline else None
    return {
        **run_payload(report),
        "scenario": scenario,
        "trials": trials_payload(report.run, scenario),
        "baseline_trials": baseline_trials,
    }


def trials_payload(run: Run, scenario: str) -> list[Json]:
    if scenario not in run.results:
        return []
    return [_trial(run, scenario, number, grade) for number, grade in run.results[scenario].grades.items()]


def _trial(run: Run, scenario: str, number: int, grade: Grade) -> Json:
    try:
        messages = [to_chat(message) for message in run.trace(scenario, number).messages]
    except (WorkbenchError, KeyError):
        messages = None
    return {
        "trial": number,
        "outcome": grade.outcome,
        "score": grade.score,
        "error": grade.error or None,
        "criteria": [_criterion(criterion) for criterion in grade.criteria],
        "messages": messages,
    }


def _criterion(criterion: Criterion) -> Json:
    return {
        "name": criterion.name,
        "kind": criterion.kind,
        "passed": criterion.passed,
        "reason": criterion.reason,
        "claimed": criterion.claimed,
        "truth": criterion.truth,
    }

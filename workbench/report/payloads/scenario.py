"""The JSON of one scenario's trials."""

from workbench.records.chat import to_chat
from workbench.records.run import Run
from workbench.records.trial import Criterion, Grade
from workbench.report.payloads.parts import Json
from workbench.report.payloads.run import run_payload
from workbench.tasks.run_report import RunReport
from workbench.triage.trials import read_trace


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
    return [_trial(run, grade) for grade in run.results[scenario].grades.values()]


def _trial(run: Run, grade: Grade) -> Json:
    return {
        "trial": grade.trial,
        "outcome": grade.outcome,
        "score": grade.score,
        "error": grade.error or None,
        "criteria": [_criterion(criterion) for criterion in grade.criteria],
        "messages": _messages(run, grade),
    }


def _messages(run: Run, grade: Grade) -> list[Json] | None:
    if grade.trial not in run.results[grade.scenario].trials:
        return None
    trace = read_trace(run, grade).trace
    if trace is None:
        return None
    return [to_chat(message) for message in trace.messages]


def _criterion(criterion: Criterion) -> Json:
    return {
        "name": criterion.name,
        "kind": criterion.kind,
        "passed": criterion.passed,
        "reason": criterion.reason,
        "claimed": criterion.claimed,
        "truth": criterion.truth,
    }

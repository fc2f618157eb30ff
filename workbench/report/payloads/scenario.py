"""The JSON of one scenario's trials."""

from workbench.records.chat import to_chat
from workbench.records.run import Run
from workbench.records.trace import Message, Trace
from workbench.records.trial import Criterion, Grade
from workbench.report.payloads.parts import Json
from workbench.report.payloads.run import run_payload
from workbench.tasks.run_report import RunReport
from workbench.triage.steps import is_side_call
from workbench.triage.trials import goal_of, read_trace


def scenario_payload(report: RunReport, scenario: str) -> Json:
    """The run's report, and that scenario's trials in both runs."""
    baseline_trials = trials_payload(report.baseline, scenario) if report.baseline else None
    return {
        **run_payload(report),
        "scenario": scenario,
        "user_goal": goal_of(scenario, report.run, report.baseline),
        "trials": trials_payload(report.run, scenario),
        "baseline_trials": baseline_trials,
    }


def trials_payload(run: Run, scenario: str) -> list[Json]:
    if scenario not in run.results:
        return []
    return [_trial(run, grade) for grade in run.results[scenario].grades.values()]


def _trial(run: Run, grade: Grade) -> Json:
    payload: Json = {
        "trial": grade.trial,
        "outcome": grade.outcome,
        "score": grade.score,
        "error": grade.error or None,
        "criteria": [_criterion(criterion) for criterion in grade.criteria],
        "messages": None,
        "tool_calls_unknown": None,
        "end_state": None,
    }
    if trace := _trace(run, grade):
        payload["messages"] = [_message(message) for message in trace.messages]
        payload["tool_calls_unknown"] = trace.tool_calls_unknown
        if trace.end_state is not None:
            # Imported here, since most runs have no state.
            from workbench.report.payloads.end_state import end_state_payload

            payload["end_state"] = end_state_payload(trace.end_state)
    return payload


def _trace(run: Run, grade: Grade) -> Trace | None:
    if grade.trial not in run.results[grade.scenario].trials:
        return None
    return read_trace(run, grade).trace


def _message(message: Message) -> Json:
    payload = to_chat(message)
    if is_side_call(message):
        payload["name"] = message.name
        payload["reasoning"] = message.reasoning
    if message.from_history:
        payload["from_history"] = True
    return payload


def _criterion(criterion: Criterion) -> Json:
    return {
        "name": criterion.name,
        "kind": criterion.kind,
        "passed": criterion.passed,
        "reason": criterion.reason,
        "claimed": criterion.claimed,
        "truth": criterion.truth,
    }

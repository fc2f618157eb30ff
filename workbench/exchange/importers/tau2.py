"""tau2-bench result files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from workbench.exchange.fields import IdCheck, each_record, optional_text, trial_of
from workbench.exchange.imported import ImportedRun, ImportedTrial, ImportOptions, pick_scorer
from workbench.exchange.scale import scale_log
from workbench.providers.base import read_usage
from workbench.records.chat import (
    from_chat,
)
from workbench.records.fingerprint import fingerprint
from workbench.records.trace import as_text
from workbench.records.trial import Criterion

FORMAT = "tau2-bench"
_NOT_THE_AGENTS = {
    "infrastructure_error": "the simulation ended in an infrastructure error",
    "unexpected_error": "the simulation ended in an unexpected error",
    "user_error": "the simulated user made an error",
}


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get("simulations"), list)


def read(path: Path, document: Any, options: ImportOptions) -> list[ImportedRun]:
    notes: list[str] = []
    scorer, ids = pick_scorer(path, ["reward"], options, notes), IdCheck()
    tasks = {as_text(task["id"]): task for task in document.get("tasks") or ()}
    rows = list(
        each_record(
            path, "simulation", document["simulations"], lambda each, place: _row(each, place, tasks, ids)
        )
    )
    scale = scale_log(rows, options.scale, notes, always_fractions=True)
    info = document.get("info") or {}
    sheet = ImportedRun(
        "tau2-bench", rows, scorer=scorer, git_sha=optional_text(info.get("git_commit")), notes=notes
    )
    sheet.scale = scale
    sheet.suite = optional_text((info.get("environment_info") or {}).get("domain_name"))
    sheet.model = optional_text((info.get("agent_info") or {}).get("llm"))
    return [sheet]


def _row(simulation: Any, place: str, tasks: dict[str, Any], ids: IdCheck) -> ImportedTrial:
    reward = simulation.get("reward_info") or {}
    row = ImportedTrial(place, ids.text(simulation["task_id"], place), simulation.get("trial"), None)
    row.score = None if reward.get("reward") is None else float(reward["reward"])
    ended = as_text(simulation.get("termination_reason"))
    if ended in _NOT_THE_AGENTS:
        row.score = None
        row.error = _NOT_THE_AGENTS[ended]
    elif row.score is None and _is_agent_fault(ended):
        row.score = 0.0
    # What decides the reward comes first, so that a failure is explained by its cause.
    row.criteria = sorted(
        _criteria(reward, ended), key=lambda criterion: criterion.name.endswith("(not scored)")
    )
    raw = [
        each
        for message in simulation.get("messages") or ()
        for each in message.get("tool_messages") or [message]
    ]
    row.messages = [from_chat(m | {"tool_call_id": m.get("id")} if m["role"] == "tool" else m) for m in raw]
    calls = [
        read_usage(message["usage"])
        for message in raw
        if message["role"] == "assistant" and message.get("usage")
    ]
    row.trial = trial_of(calls, simulation.get("duration"), simulation.get("agent_cost"))
    row.metadata = {"termination_reason": ended, "seed": simulation.get("seed")}
    if task := tasks.get(row.scenario):
        instructions = (task.get("user_scenario") or {}).get("instructions")
        row.input = [
            as_text(instructions.get("reason_for_call") if isinstance(instructions, dict) else instructions)
        ]
        row.input_fingerprint = (
            f"tau2-bench:{fingerprint(task.get('user_scenario'), task.get('initial_state'))}"
        )
        row.criteria_fingerprint = f"tau2-bench:{fingerprint(task.get('evaluation_criteria'))}"
    return row


def _is_agent_fault(ended: str) -> bool:
    return bool(ended) and not ended.endswith("_stop") and ended not in _NOT_THE_AGENTS


def _criteria(reward: Any, ended: str) -> Iterator[Criterion]:
    basis = reward.get("reward_basis")

    def named(name: str, part: str) -> str:
        return name if not basis or part in basis else f"{name} (not scored)"

    if _is_agent_fault(ended):
        yield Criterion("agent", "agent", False, f"the conversation ended by {ended}")
    if database := reward.get("db_check"):
        matches = bool(database["db_match"])
        reason = f"the final database {'matches' if matches else 'differs from'} the expected one"
        yield Criterion(named("database", "DB"), "check", matches, reason)
    for check in reward.get("communicate_checks") or ():
        yield Criterion(
            named("communicate", "COMMUNICATE"),
            "check",
            bool(check["met"]),
            as_text(check.get("justification")),
        )
    for check in reward.get("env_assertions") or ():
        yield Criterion(
            named("environment", "ENV_ASSERTION"),
            "check",
            bool(check["met"]),
            as_text(check.get("env_assertion")),
        )
    for check in reward.get("nl_assertions") or ():
        reason = f"“{as_text(check.get('nl_assertion'))}” {as_text(check.get('justification'))}"
        yield Criterion(named("judge", "NL_ASSERTION"), "rubric", bool(check["met"]), reason)
    for check in reward.get("action_checks") or ():
        action, made = check["action"], bool(check["action_match"])
        reason = (
            f"{'called' if made else 'expected'} {as_text(action['name'])} {as_text(action.get('arguments'))}"
        )
        yield Criterion(named("action", "ACTION"), "check", made, reason)

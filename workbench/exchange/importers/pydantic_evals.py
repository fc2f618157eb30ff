"""pydantic-evals reports, as EvaluationReportAdapter dumps them."""

import re
from pathlib import Path
from typing import Any

from workbench.exchange.blame import record_error
from workbench.exchange.fields import each_record, exchange, optional_text, trial_of
from workbench.exchange.imported import ImportedRun, ImportedTrial, ImportOptions, pick_scorer
from workbench.exchange.scale import scale_log
from workbench.providers.base import whole_number
from workbench.records.fingerprint import fingerprint
from workbench.records.trace import Message, ToolCall, as_text
from workbench.records.trial import Criterion

FORMAT = "pydantic-evals"
_POOLED = "assertions"
_REPEAT = re.compile(r" \[(\d+)/\d+\]$")


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get("cases"), list) and "name" in document


def read(path: Path, document: Any, options: ImportOptions) -> list[ImportedRun]:
    cases = document["cases"]
    notes: list[str] = []
    pooled = [_POOLED] if any(case.get("assertions") for case in cases) else []
    scorer = pick_scorer(
        path, [*pooled, *(name for case in cases for name in _results(case))], options, notes
    )
    # Errored trials stand only under `failures`.
    records = [*cases, *(document.get("failures") or ())]
    rows = list(each_record(path, "case", records, lambda case, place: _row(case, place, scorer)))
    graded = {row.scenario: row.criteria_fingerprint for row in rows if row.check_code}
    for row in rows:
        row.criteria_fingerprint = graded.get(row.scenario)
    scale = scale_log(rows, options.scale, notes, always_fractions=scorer == _POOLED)
    judges = (_arguments(result).get("model") for case in cases for result in _results(case).values())
    model = optional_text((document.get("experiment_metadata") or {}).get("model"))
    suite, judge = (
        optional_text(document.get("dataset_name")),
        optional_text(next(filter(None, judges), None)),
    )
    return [
        ImportedRun("pydantic-evals", rows, None, suite, None, model, judge, scorer, notes=notes, scale=scale)
    ]


def _results(case: Any) -> dict[str, Any]:
    return dict(case.get("assertions") or {}) | dict(case.get("scores") or {})


def _arguments(result: Any) -> dict[str, Any]:
    arguments = (result.get("source") or {}).get("arguments")
    return arguments if isinstance(arguments, dict) else {"arguments": arguments}


def _evaluator(result: Any) -> list[Any]:
    """All that sets an evaluator's behaviour, apart from its model, which is compared as the judge."""
    arguments = {key: value for key, value in _arguments(result).items() if key != "model"}
    return [(result.get("source") or {}).get("name"), arguments, result.get("evaluator_version")]


def _row(case: Any, place: str, scorer: str) -> ImportedTrial:
    repeat = _REPEAT.search(case["name"]) if case.get("source_case_name") else None
    row = ImportedTrial(
        place,
        as_text(case.get("source_case_name") or case["name"]),
        int(repeat[1]) - 1 if repeat else None,
        None,
    )
    row.input, row.input_fingerprint = (
        [as_text(case.get("inputs"))],
        f"pydantic-evals:{fingerprint(case.get('inputs'))}",
    )
    row.metadata = case["metadata"] if isinstance(case.get("metadata"), dict) else {}
    results = _results(case)
    used: dict[str, Any] = {}
    if scorer == _POOLED:
        used = case.get("assertions") or {}
    elif scorer in results:
        used = {scorer: results[scorer]}
    crashed = [as_text(failure.get("error_message")) for failure in case.get("evaluator_failures") or ()]
    # A crashed grader leaves its assertion out, which would lift the pooled rate.
    if used and not (crashed and scorer == _POOLED):
        row.score = sum(float(result["value"]) for result in used.values()) / len(used)
        evaluators = {name: _evaluator(result) for name, result in used.items()}
        row.check_code = f"pydantic-evals:{fingerprint(evaluators)}"
    elif crashed:
        row.grading_error = f"an evaluator crashed: {crashed[0]}"
    rubrics = sorted(as_text(_arguments(result).get("rubric")) for result in used.values())
    row.criteria_fingerprint = (
        f"pydantic-evals:{fingerprint(case.get('expected_output'), sorted(used), rubrics)}"
    )
    row.criteria = [
        *(_criterion(name, result) for name, result in (used | results).items()),
        *(Criterion("evaluator", "check", None, message) for message in crashed),
    ]
    if error := as_text(case.get("error_message")):
        record_error(row, error)
    row.messages = _messages((case.get("attributes") or {}).get("messages")) or exchange(
        case.get("inputs"), case.get("output")
    )
    metrics = case.get("metrics") or {}
    row.trial = trial_of([], case.get("task_duration"), metrics.get("cost"))
    row.trial.input_tokens = whole_number(metrics.get("input_tokens"))
    row.trial.output_tokens = whole_number(metrics.get("output_tokens"))
    row.trial.round_trips = whole_number(metrics.get("requests"))
    return row


def _criterion(name: str, result: Any) -> Criterion:
    reason = as_text(result.get("reason")) or f"scored {as_text(result['value'])}"
    return Criterion(
        name, "rubric" if "rubric" in _arguments(result) else "check", float(result["value"]) >= 1, reason
    )


def _messages(raw: Any) -> list[Message]:
    """pydantic-ai messages, which a team may have stored as an attribute."""
    messages = []
    for entry in raw if isinstance(raw, list) else ():
        reply = Message("assistant")
        for part in entry.get("parts") or () if isinstance(entry, dict) else ():
            kind, content = part.get("part_kind"), as_text(part.get("content"))
            call_id = as_text(part.get("tool_call_id"))
            if kind == "text":
                reply.content += content
            elif kind == "thinking":
                reply.reasoning += content
            elif kind == "tool-call":
                reply.tool_calls.append(
                    ToolCall(call_id, as_text(part["tool_name"]), as_text(part.get("args")))
                )
            elif part.get("tool_name"):
                messages.append(Message("tool", content, tool_call_id=call_id))
            else:
                messages.append(Message("system" if kind == "system-prompt" else "user", content))
        if reply.content or reply.tool_calls:
            messages.append(reply)
    return messages

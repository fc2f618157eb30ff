"""Inspect logs, old and current."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workbench.errors import WorkbenchError
from workbench.exchange.blame import record_error
from workbench.exchange.fields import IdCheck, each_record, optional_text, trial_of
from workbench.exchange.imported import ImportedRun, ImportedTrial, ImportOptions, pick_scorer
from workbench.exchange.scale import scale_log
from workbench.files.cells import small_number, word_truth
from workbench.providers.base import amount, whole_number
from workbench.records.chat import (
    content_text,
    from_chat,
)
from workbench.records.fingerprint import fingerprint
from workbench.records.trace import Message, as_text
from workbench.records.trial import Call, Criterion, CriterionKind, known_sum

FORMAT = "Inspect"
_LETTERS = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
# Inspect's model graders say this of a reply without a grade, which older versions then score as I.
_NO_GRADE = "Grade not found in model output"
_WORDING = ("template", "instructions")
_JUDGE_OPTIONS = ("model", "model_role")


@dataclass
class _Sample:
    row: ImportedTrial
    values: dict[str, Any]
    judges: dict[str, str]
    target: Any
    choices: Any
    error: str
    """What Inspect recorded, whether the agent or a scorer met it."""


def recognises(document: Any) -> bool:
    return (
        isinstance(document, dict) and isinstance(document.get("eval"), dict) and "task" in document["eval"]
    )


def read(path: Path, document: Any, options: ImportOptions) -> list[ImportedRun]:
    spec, ids = document["eval"], IdCheck()
    raw = document.get("samples") or ()
    samples = list(each_record(path, "sample", raw, lambda sample, place: _sample(sample, place, spec, ids)))
    if not samples:
        return []
    notes: list[str] = []
    names = [name for sample in samples for name, value in sample.values.items() if value is not None]
    scorer = pick_scorer(path, names, options, notes)
    declared = {each["name"]: each.get("options") or {} for each in spec.get("scorers") or ()}
    settings = declared.get(scorer) or declared.get(scorer.partition(".")[0]) or {}
    for sample in samples:
        _score(sample, scorer)
        _take_fingerprints(sample, settings)
    rows = [sample.row for sample in samples]
    has_numbers = any(_is_number(sample.values.get(scorer)) for sample in samples)
    scale = scale_log(rows, options.scale, notes, always_fractions=not has_numbers)
    if (status := document.get("status")) != "success":
        notes.append(f"The log's status is {as_text(status)}, so trials may be missing.")
    role = (spec.get("model_roles") or {}).get("grader")
    seen = (
        sample.judges[name]
        for sample in samples
        for name in (scorer, *sample.judges)
        if name in sample.judges
    )
    judge = next(seen, None) or settings.get("model") or (role["model"] if isinstance(role, dict) else role)
    if (
        not judge
        and scorer.startswith("model_graded")
        and spec.get("packages")
        and declared.get(scorer) == {}
    ):
        judge = spec["model"]
    revision = spec.get("revision") or {}
    sheet = ImportedRun(
        "inspect", rows, None, as_text(spec["task"]), optional_text(spec.get("task_version")), notes=notes
    )
    sheet.model, sheet.judge, sheet.scorer = optional_text(spec.get("model")), optional_text(judge), scorer
    sheet.scale = scale
    sheet.git_sha, sheet.git_dirty = optional_text(revision.get("commit")), revision.get("dirty")
    if status != "success":
        epochs = int((spec.get("config") or {}).get("epochs") or 1)
        sheet.planned = {
            as_text(each): epochs for each in (spec.get("dataset") or {}).get("sample_ids") or ()
        }
    return [sheet]


def _score(sample: _Sample, scorer: str) -> None:
    row = sample.row
    row.criteria = sorted(row.criteria, key=lambda criterion: criterion.name != scorer)
    value = sample.values.get(scorer)
    if row.error or row.grading_error:
        return
    if sample.error:
        record_error(row, sample.error)
    elif row.criteria and row.criteria[0].name == scorer and row.criteria[0].reason.startswith(_NO_GRADE):
        row.grading_error = f"{scorer}: {row.criteria[0].reason}"
    elif value is not None:
        row.score = _number(value)
        if row.score is None:
            raise WorkbenchError(
                f"{row.place}: {scorer} is {value!r:.60}, which is no score. Pick another with --score."
            )


def _take_fingerprints(sample: _Sample, settings: dict[str, Any]) -> None:
    wording = {key: settings[key] for key in _WORDING if settings.get(key)}
    sample.row.criteria_fingerprint = f"inspect:{fingerprint(sample.target, wording)}"
    others = {
        key: value
        for key, value in settings.items()
        if key not in (*_WORDING, *_JUDGE_OPTIONS) and value is not None
    }
    sample.row.check_code = f"inspect:{fingerprint(sample.choices or None, others)}"


def _sample(sample: Any, place: str, spec: Any, ids: IdCheck) -> _Sample:
    attachments = sample.get("attachments") or {}
    given = sample.get("input")
    turns = (
        [content_text(m["content"]) for m in given if m["role"] == "user"]
        if isinstance(given, list)
        else [given]
    )
    turns = [_attached(as_text(turn), attachments) for turn in turns]
    row = ImportedTrial(
        place, ids.text(sample["id"], place), int(sample.get("epoch") or 1) - 1, None, input=turns
    )
    row.input_fingerprint = f"inspect:{fingerprint(turns)}"
    row.metadata = dict(sample.get("metadata") or {})
    row.messages = [_message(message, attachments) for message in sample.get("messages") or ()]
    values, criteria = {}, []
    scores = sample.get("scores") or ({"score": sample["score"]} if sample.get("score") else {})
    for name, score in scores.items():
        value = score.get("value")
        parts = (
            {f"{name}.{key}": part for key, part in value.items()}
            if isinstance(value, dict)
            else {name: value}
        )
        for label, part in parts.items():
            values[label], number = part, _number(part)
            reason = _attached(as_text(score.get("explanation")), attachments) or f"scored {as_text(part)}"
            kind: CriterionKind = "rubric" if "grading" in (score.get("metadata") or {}) else "check"
            passed = None if number is None or reason.startswith(_NO_GRADE) else number >= 1
            criteria.append(Criterion(label, kind, passed, reason, truth=sample.get("target") or None))
    row.criteria = criteria
    judges = _measure(row, sample, spec)
    raised = sample.get("error")
    error = as_text(raised.get("message") if isinstance(raised, dict) else raised)
    if invalidation := sample.get("invalidation"):
        row.error = f"it was invalidated: {as_text(invalidation.get('reason')) or 'no reason given'}"
        row.criteria = ()
    elif error and _reached_scoring(sample):
        row.grading_error = error
    return _Sample(row, values, judges, sample.get("target"), sample.get("choices"), error)


def _reached_scoring(sample: Any) -> bool:
    """Before its error. Inspect can also score a sample after one."""
    for event in _events(sample):
        if event.get("event") == "error":
            return False
        if _begins_scorer(event):
            return True
    return False


def _events(sample: Any) -> Any:
    return sample.get("events") or (sample.get("transcript") or {}).get("events") or ()


def _begins_scorer(event: Any) -> bool:
    return event.get("event") in ("span_begin", "step") and event.get("type") == "scorer"


def _measure(row: ImportedTrial, sample: Any, spec: Any) -> dict[str, str]:
    """Set the row's usage and timings, keeping the judge's apart. Returns each scorer's model."""
    calls, judge_calls, tool_seconds, judges = [], [], [], {}
    scorer = None
    for event in _events(sample):
        kind = event.get("event")
        if _begins_scorer(event):
            scorer = as_text(event.get("name"))
        elif kind == "model" and not event.get("error"):
            output = event.get("output") or {}
            call = _call(output.get("usage"), event.get("working_time") or output.get("time"))
            if scorer is not None or event.get("role") == "grader":
                judges[scorer or ""] = as_text(event.get("model"))
                judge_calls.append(call)
            else:
                calls.append(call)
        elif kind == "tool":
            tool_seconds.append(amount(event.get("working_time")))
    if not calls and (usage := (sample.get("model_usage") or {}).get(spec.get("model"))):
        calls = [_call(usage, None)]
    spent = known_sum(tool_seconds) if calls else None
    row.trial = trial_of(calls, known_sum([*(call.seconds for call in calls), spent]), tool_seconds=spent)
    row.trial.seconds = row.trial.seconds or amount(sample.get("working_time") or sample.get("total_time"))
    row.judge_tokens = known_sum(
        count for call in judge_calls for count in (call.input_tokens, call.output_tokens)
    )
    return judges


def _call(usage: Any, seconds: Any) -> Call:
    usage = usage or {}
    taken, given, total = (whole_number(usage.get(f"{kind}_tokens")) for kind in ("input", "output", "total"))
    cached = whole_number(usage.get("input_tokens_cache_read")) or 0
    written = whole_number(usage.get("input_tokens_cache_write")) or 0
    reasoning = whole_number(usage.get("reasoning_tokens")) or 0
    if taken is not None and given is not None and total is not None:
        # Whether the counts hold cached and reasoning tokens varies by provider; the total settles it.
        taken += cached + written if total >= taken + given + cached + written else 0
        given = max(given, total - taken)
    return Call(taken, given, cached, written, reasoning, amount(seconds))


def _message(raw: Any, attachments: Any) -> Message:
    content = raw.get("content")
    parts = content if isinstance(content, list) else [{"type": "text", "text": content}]
    shown = [
        part | {"text": _attached(as_text(part["text"]), attachments)} if "text" in part else part
        for part in parts
    ]
    message = from_chat(raw | {"content": [part for part in shown if part.get("type") != "reasoning"]})
    thoughts = (part for part in parts if part.get("type") == "reasoning" and not part.get("redacted"))
    message.reasoning += "\n".join(
        _attached(as_text(part.get("reasoning")), attachments) for part in thoughts
    )
    if isinstance(error := raw.get("error"), dict):
        message.content = message.content or f"Error: {as_text(error.get('message'))}"
    return message


def _attached(text: str, attachments: Any) -> str:
    return (
        as_text(attachments.get(text.removeprefix("attachment://"), text))
        if text.startswith("attachment://")
        else text
    )


def _is_number(value: Any) -> bool:
    """As against a letter or a truth, whose scale is known."""
    return small_number(as_text(value)) is not None


def _number(value: Any) -> float | None:
    if isinstance(value, int | float):
        return float(value)
    if not isinstance(value, str):
        return None
    truth = word_truth(value)
    return _LETTERS.get(value, small_number(value) if truth is None else float(truth))

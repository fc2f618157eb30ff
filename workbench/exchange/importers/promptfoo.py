"""promptfoo results, format versions 1 to 3. Each prompt and provider becomes a run."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from workbench.errors import clipped
from workbench.exchange.blame import record_error
from workbench.exchange.fields import chat_messages, each_record, exchange, optional_text, trial_of
from workbench.exchange.imported import ImportedRun, ImportedTrial, ImportOptions, pick_scorer
from workbench.exchange.scale import scale_log
from workbench.providers.base import whole_number
from workbench.records.fingerprint import fingerprint
from workbench.records.trace import Message, as_text
from workbench.records.trial import Criterion

FORMAT = "promptfoo"
_ERROR = 2
_JUDGED = ("llm-rubric", "model-graded", "factuality", "g-eval", "answer-relevance", "context-")
# How a grader's failure reads in versions that do not mark it with graderError.
_GRADER_DOWN = ("API error:", "API call error:", "Could not extract JSON from")
_CHECK_SETTINGS = ("type", "value", "threshold", "weight", "transform", "rubricPrompt", "config")


def recognises(document: Any) -> bool:
    body = _body(document)
    return isinstance(body, dict) and isinstance(body.get("results"), list) and "version" in body


def read(path: Path, document: Any, options: ImportOptions) -> list[ImportedRun]:
    results = _body(document)["results"]
    notes: list[str] = []
    named = (name for result in results for name in result.get("namedScores") or ())
    scorer = pick_scorer(path, ["score", "pass", *named], options, notes)
    rows = list(each_record(path, "result", results, lambda result, place: _row(result, place, scorer)))
    scale = scale_log(rows, options.scale, notes, always_fractions=scorer == "pass")
    _tell_apart(results, rows)
    columns: defaultdict[tuple[str, str], list[tuple[Any, ImportedTrial]]] = defaultdict(list)
    for result, row in zip(results, rows, strict=True):
        provider, prompt = result.get("provider") or {}, result.get("prompt") or {}
        which_prompt = result.get("promptIdx", prompt.get("label") or prompt.get("display"))
        columns[as_text(provider.get("label") or provider.get("id")), as_text(which_prompt)].append(
            (result, row)
        )
    sheets: list[ImportedRun] = []
    suite = optional_text((document.get("config") or {}).get("description"))
    for (provider_name, _), members in columns.items():
        prompts = sum(name == provider_name for name, _ in columns)
        earlier = sum(sheet.model == (provider_name or None) for sheet in sheets)
        label = " ".join(filter(None, [provider_name, f"prompt {earlier + 1}" if prompts > 1 else ""]))
        judge = next(filter(None, (_judge(result) for result, _ in members)), None)
        sheet = ImportedRun(
            "promptfoo",
            [row for _, row in members],
            label=label,
            suite=suite,
            model=provider_name or None,
            judge=judge,
            scorer=scorer,
            notes=notes,
            scale=scale,
        )
        sheets.append(sheet)
    return sheets


def _body(document: Any) -> Any:
    wrapped = isinstance(document, dict) and isinstance(document.get("results"), dict)
    return document["results"] if wrapped else document


def _row(result: Any, place: str, scorer: str) -> ImportedTrial:
    case, response = result.get("testCase") or {}, result.get("response") or {}
    variables = case.get("vars") or result.get("vars") or {}
    digest = fingerprint(variables)
    gist = clipped(" ".join(" ".join(map(as_text, variables.values())).split()), 40)
    row = ImportedTrial(place, as_text(case.get("description")) or f"{gist} {digest[:6]}", None, None)
    row.input, row.input_fingerprint = [as_text(variables)], f"promptfoo:{digest}"
    checks = [
        (check.get("type"), check.get("value"), check.get("threshold")) for check in case.get("assert") or ()
    ]
    row.criteria_fingerprint = f"promptfoo:{fingerprint(checks)}" if "assert" in case else None
    if "assert" in case:
        row.check_code = f"promptfoo:{_grading_digest(case)}"
    row.metadata = dict(variables) | dict(case.get("metadata") or {})
    grading = result.get("gradingResult")
    parts = (grading.get("componentResults") or [grading]) if grading else []
    row.criteria = [_criterion(part) for part in parts]
    # A failed assertion also fills `error`.
    is_error = result.get("error") and not grading and not response.get("output")
    if result.get("failureReason") == _ERROR or is_error:
        record_error(row, as_text(result.get("error")) or "promptfoo recorded an error")
    elif broken := _deciding_grader_error(result, parts, scorer):
        row.grading_error = f"its grader failed: {as_text(broken.get('reason'))}"
    elif scorer in ("score", "pass"):
        row.score = float(result["success"] if scorer == "pass" else result.get("score", result["success"]))
        row.outcome = "passed" if result["success"] else "failed"
    elif (named := (result.get("namedScores") or {}).get(scorer)) is not None:
        row.score = float(named)
    row.messages = _messages(result, response)
    usage = response.get("tokenUsage") or {}
    row.trial = trial_of(
        [],
        None if response.get("cached") else (result.get("latencyMs") or 0) / 1000 or None,
        result.get("cost") or None,
    )
    row.trial.input_tokens, row.trial.output_tokens = (
        whole_number(usage.get(key)) for key in ("prompt", "completion")
    )
    row.trial.round_trips = whole_number(usage.get("numRequests"))
    row.judge_tokens = whole_number(((grading or {}).get("tokensUsed") or {}).get("total"))
    return row


def _grading_digest(case: Any) -> str:
    checks = [_settings(check) for check in case.get("assert") or ()]
    return fingerprint(checks, case.get("threshold"), (case.get("options") or {}).get("rubricPrompt"))


def _settings(check: Any) -> dict[str, Any]:
    settings = {key: check[key] for key in _CHECK_SETTINGS if check.get(key) is not None}
    settings["assert"] = [_settings(inner) for inner in check.get("assert") or ()]
    return settings


def _deciding_grader_error(result: Any, parts: list[Any], scorer: str) -> Any:
    """The result of a grader that failed, unless the score stands whatever it would have said."""
    broken = [error for part in parts for error in _grader_errors(part)]
    if not broken:
        return None
    if scorer == "pass":
        case = result.get("testCase") or {}
        checks = _all_checks(case)
        all_must_pass = not any(each.get("threshold") and "assert" in each for each in (case, *checks))
        failed_anyway = any(_criterion(part).passed is False for part in parts)
        if result["success"] or (all_must_pass and failed_anyway):
            return None
    elif scorer != "score":
        own = [part for part in parts if (part.get("assertion") or {}).get("metric") == scorer]
        if own and not any(_grader_errors(part) for part in own):
            return None
    return broken[0]


def _grader_errors(part: Any) -> list[Any]:
    inner = [error for each in part.get("componentResults") or () for error in _grader_errors(each)]
    if inner:
        return inner
    is_judged = as_text((part.get("assertion") or {}).get("type")).startswith(_JUDGED)
    says_so = is_judged and not part.get("pass") and as_text(part.get("reason")).startswith(_GRADER_DOWN)
    return [part] if (part.get("metadata") or {}).get("graderError") or says_so else []


def _all_checks(holder: Any) -> Iterator[Any]:
    """Of a test, with those inside each assert-set."""
    for check in holder.get("assert") or ():
        yield check
        yield from _all_checks(check)


def _tell_apart(results: list[Any], rows: list[ImportedTrial]) -> None:
    """Several tests may share a description, or variables; repeats of one test share its assertions too."""
    inputs: defaultdict[str, set[str | None]] = defaultdict(set)
    for row in rows:
        inputs[row.scenario].add(row.input_fingerprint)
    tests: defaultdict[str, list[str | None]] = defaultdict(list)
    # In the configuration's order, so that an edited assertion keeps its id.
    for _, row in sorted(zip(results, rows, strict=True), key=lambda each: each[0].get("testIdx") or 0):
        if len(inputs[row.scenario]) > 1:
            row.scenario += f" {(row.input_fingerprint or '')[-6:]}"
        if row.criteria_fingerprint not in (known := tests[row.scenario]):
            known.append(row.criteria_fingerprint)
        if number := known.index(row.criteria_fingerprint):
            row.scenario += f" ({number + 1})"


def _criterion(part: Any) -> Criterion:
    assertion = part.get("assertion") or {}
    kind = as_text(assertion.get("type"))
    name = as_text(assertion.get("metric")) or kind or "assertions"
    return Criterion(
        name,
        "rubric" if kind.startswith(_JUDGED) else "check",
        None if _grader_errors(part) else bool(part["pass"]),
        as_text(part.get("reason")),
    )


def _messages(result: Any, response: Any) -> list[Message]:
    with suppress(ValueError):
        return chat_messages((response.get("metadata") or {}).get("messages"))
    return exchange((result.get("prompt") or {}).get("raw"), response.get("output"))


def _judge(result: Any) -> str | None:
    case = result.get("testCase") or {}
    for check in _all_checks(case):
        if as_text(check.get("type")).startswith(_JUDGED):
            provider = check.get("provider") or (case.get("options") or {}).get("provider")
            return optional_text(provider.get("id") if isinstance(provider, dict) else provider)
    return None

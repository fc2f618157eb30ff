"""promptfoo results, format versions 1 to 3. Each prompt and provider becomes a run."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from workbench.errors import clipped
from workbench.exchange.blame import record_error
from workbench.exchange.fields import chat_messages, optional_text, question_and_answer, reading, summary_of
from workbench.exchange.imported import ImportedRun, ImportedTrial
from workbench.exchange.input_file import InputFile
from workbench.exchange.options import ImportOptions
from workbench.exchange.scale import scale_log
from workbench.exchange.scorer import pick_scorer
from workbench.providers.base import whole_number
from workbench.records.fingerprint import fingerprint
from workbench.records.trace import Message, as_text
from workbench.records.trial import Criterion, Trial

FORMAT = "promptfoo"
_ERROR = 2
"""The `failureReason` of a result that met an error."""
_JUDGED = ("llm-rubric", "model-graded", "factuality", "g-eval", "answer-relevance", "context-")
# How a grader's failure reads in versions that do not flag it with graderError.
_GRADER_DOWN = ("API error:", "API call error:", "Could not extract JSON from")
_CHECK_SETTINGS = ("type", "value", "threshold", "weight", "transform", "rubricPrompt", "config")


@dataclass
class _Result:
    """One of promptfoo's results, and the trial that was read from it."""

    raw: Any
    trial: ImportedTrial
    variables_digest: str


@dataclass
class _Column:
    """The results of one provider with one prompt."""

    provider: str
    results: list[_Result]


def recognises(file: InputFile) -> bool:
    body = _body(file.document)
    return isinstance(body, dict) and isinstance(body.get("results"), list) and "version" in body


def read(file: InputFile, options: ImportOptions) -> list[ImportedRun]:
    raw_results = _body(file.document)["results"]
    notes: list[str] = []
    scorer = pick_scorer(file.path, _scorer_names(raw_results), options, notes)
    results = []
    for number, raw in enumerate(raw_results, 1):
        with reading(file.path, f"result {number}") as place:
            results.append(_read_result(raw, place, scorer))
    trials = [result.trial for result in results]
    scale = scale_log(trials, options.scale, notes, always_fractions=scorer == "pass")
    _tell_apart(results)
    columns = _columns(results)
    config = file.document.get("config") or {}
    suite = optional_text(config.get("description"))
    runs = []
    for column, label in zip(columns, _labels(columns), strict=True):
        run = ImportedRun(
            source="promptfoo",
            trials=[result.trial for result in column.results],
            label=label,
            suite=suite,
            model=column.provider or None,
            judge=_first_judge(column),
            scorer=scorer,
            notes=notes,
            scale=scale,
        )
        runs.append(run)
    return runs


def _body(document: Any) -> Any:
    if isinstance(document, dict) and isinstance(document.get("results"), dict):
        return document["results"]
    return document


def _scorer_names(raw_results: list[Any]) -> list[str]:
    names = ["score", "pass"]
    for raw in raw_results:
        names.extend(raw.get("namedScores") or ())
    return names


def _tell_apart(results: list[_Result]) -> None:
    """Several tests may share a description, or variables; repeats of one test share its assertions too."""
    variables: defaultdict[str, set[str]] = defaultdict(set)
    for result in results:
        variables[result.trial.scenario].add(result.variables_digest)
    assertions: defaultdict[str, list[str | None]] = defaultdict(list)
    # In the configuration's order, so that an edited assertion keeps its id.
    for result in sorted(results, key=lambda result: result.raw.get("testIdx") or 0):
        trial = result.trial
        if len(variables[trial.scenario]) > 1:
            trial.scenario += f" {result.variables_digest[-6:]}"
        known = assertions[trial.scenario]
        if trial.criteria_fingerprint not in known:
            known.append(trial.criteria_fingerprint)
        number = known.index(trial.criteria_fingerprint) + 1
        if number > 1:
            trial.scenario += f" ({number})"


def _columns(results: list[_Result]) -> list[_Column]:
    columns: dict[tuple[str, str], _Column] = {}
    for result in results:
        provider = result.raw.get("provider") or {}
        prompt = result.raw.get("prompt") or {}
        which_prompt = result.raw.get("promptIdx", prompt.get("label") or prompt.get("display"))
        provider_name = as_text(provider.get("label") or provider.get("id"))
        key = (provider_name, as_text(which_prompt))
        if key not in columns:
            columns[key] = _Column(provider_name, results=[])
        columns[key].results.append(result)
    return list(columns.values())


def _labels(columns: list[_Column]) -> Iterator[str]:
    """The provider, and the prompt's number if that provider has several."""
    prompts = Counter(column.provider for column in columns)
    seen: Counter[str] = Counter()
    for column in columns:
        seen[column.provider] += 1
        words = []
        if column.provider:
            words.append(column.provider)
        if prompts[column.provider] > 1:
            words.append(f"prompt {seen[column.provider]}")
        yield " ".join(words)


def _first_judge(column: _Column) -> str | None:
    for result in column.results:
        if judge := _judge(result.raw.get("testCase") or {}):
            return judge
    return None


def _judge(case: Any) -> str | None:
    for check in _all_checks(case):
        if _is_judged(check):
            provider = check.get("provider") or (case.get("options") or {}).get("provider")
            if isinstance(provider, dict):
                provider = provider.get("id")
            return optional_text(provider)
    return None


def _read_result(raw: Any, place: str, scorer: str) -> _Result:
    case = raw.get("testCase") or {}
    response = raw.get("response") or {}
    variables = case.get("vars") or raw.get("vars") or {}
    digest = fingerprint(variables)
    gist = _gist(variables)
    trial = ImportedTrial(
        place=place,
        scenario=as_text(case.get("description")) or f"{gist} {digest[:6]}",
        input=[as_text(variables)],
        input_fingerprint=f"promptfoo:{digest}",
    )
    if "assert" in case:
        trial.criteria_fingerprint = f"promptfoo:{_criteria_digest(case)}"
        trial.check_code = f"promptfoo:{_grading_digest(case)}"
    trial.metadata = dict(variables) | dict(case.get("metadata") or {})
    _grade(trial, raw, response, scorer)
    trial.messages = _messages(raw, response)
    trial.summary = _summary(raw, response)
    trial.judge_tokens = _judge_tokens(raw)
    return _Result(raw=raw, trial=trial, variables_digest=digest)


def _gist(variables: Any) -> str:
    """The start of their values, on one line."""
    text = " ".join(as_text(value) for value in variables.values())
    return clipped(" ".join(text.split()), 40)


def _criteria_digest(case: Any) -> str:
    checks = []
    for check in case.get("assert") or ():
        checks.append((check.get("type"), check.get("value"), check.get("threshold")))
    return fingerprint(checks)


def _grading_digest(case: Any) -> str:
    checks = [_settings(check) for check in case.get("assert") or ()]
    options = case.get("options") or {}
    return fingerprint(checks, case.get("threshold"), options.get("rubricPrompt"))


def _settings(check: Any) -> dict[str, Any]:
    settings = {key: check[key] for key in _CHECK_SETTINGS if check.get(key) is not None}
    settings["assert"] = [_settings(inner) for inner in check.get("assert") or ()]
    return settings


def _grade(trial: ImportedTrial, raw: Any, response: Any, scorer: str) -> None:
    grading = raw.get("gradingResult")
    parts: list[Any] = []
    if grading:
        parts = grading.get("componentResults") or [grading]
    trial.criteria = [_criterion(part) for part in parts]
    # A failed assertion also fills `error`.
    has_only_an_error = raw.get("error") and not grading and not response.get("output")
    if raw.get("failureReason") == _ERROR or has_only_an_error:
        record_error(trial, as_text(raw.get("error")) or "promptfoo recorded an error")
        return
    broken = _grader_errors_among(parts)
    if broken and not _score_stands(raw, parts, scorer):
        trial.grading_error = f"its grader failed: {as_text(broken[0].get('reason'))}"
        return
    trial.score = _score(raw, scorer)
    if scorer in ("score", "pass"):
        trial.outcome = "passed" if raw["success"] else "failed"


def _score(raw: Any, scorer: str) -> float | None:
    if scorer == "pass":
        return float(raw["success"])
    if scorer == "score":
        return float(raw.get("score", raw["success"]))
    named_scores = raw.get("namedScores") or {}
    if named_scores.get(scorer) is None:
        return None
    return float(named_scores[scorer])


def _score_stands(raw: Any, parts: list[Any], scorer: str) -> bool:
    """Whatever a grader that failed would have said."""
    if scorer == "score":
        return False
    if scorer == "pass":
        all_must_pass = not _has_threshold(raw.get("testCase") or {})
        failed_anyway = any(_criterion(part).passed is False for part in parts)
        return bool(raw["success"]) or (all_must_pass and failed_anyway)
    own = [part for part in parts if _assertion(part).get("metric") == scorer]
    return bool(own) and not _grader_errors_among(own)


def _has_threshold(case: Any) -> bool:
    """On the test or on an assert-set, either of which can then pass though an assertion fails."""
    holders = [case, *_all_checks(case)]
    return any(holder.get("threshold") and "assert" in holder for holder in holders)


def _grader_errors_among(parts: Any) -> list[Any]:
    """The innermost parts whose grader failed."""
    errors = []
    for part in parts:
        if inner := _grader_errors_among(part.get("componentResults") or ()):
            errors += inner
        elif _is_grader_error(part):
            errors.append(part)
    return errors


def _is_grader_error(part: Any) -> bool:
    is_failed_judgement = _is_judged(_assertion(part)) and not part.get("pass")
    says_so = is_failed_judgement and as_text(part.get("reason")).startswith(_GRADER_DOWN)
    metadata = part.get("metadata") or {}
    return bool(metadata.get("graderError")) or says_so


def _criterion(part: Any) -> Criterion:
    assertion = _assertion(part)
    name = as_text(assertion.get("metric")) or as_text(assertion.get("type")) or "assertions"
    passed = None
    if not _grader_errors_among([part]):
        passed = bool(part["pass"])
    return Criterion(
        name=name,
        kind="rubric" if _is_judged(assertion) else "check",
        passed=passed,
        reason=as_text(part.get("reason")),
    )


def _assertion(part: Any) -> Any:
    return part.get("assertion") or {}


def _is_judged(check: Any) -> bool:
    return as_text(check.get("type")).startswith(_JUDGED)


def _all_checks(holder: Any) -> Iterator[Any]:
    """Of a test, with those inside each assert-set."""
    for check in holder.get("assert") or ():
        yield check
        yield from _all_checks(check)


def _messages(raw: Any, response: Any) -> list[Message]:
    metadata = response.get("metadata") or {}
    try:
        return chat_messages(metadata.get("messages"))
    except ValueError:
        prompt = raw.get("prompt") or {}
        return question_and_answer(prompt.get("raw"), response.get("output"))


def _summary(raw: Any, response: Any) -> Trial:
    """A latency or a cost of 0 is unknown, and a cached reply's latency is not the agent's."""
    seconds = None
    if not response.get("cached") and raw.get("latencyMs"):
        seconds = raw["latencyMs"] / 1000
    summary = summary_of(seconds=seconds or None, cost=raw.get("cost") or None)
    usage = response.get("tokenUsage") or {}
    summary.input_tokens = whole_number(usage.get("prompt"))
    summary.output_tokens = whole_number(usage.get("completion"))
    summary.round_trips = whole_number(usage.get("numRequests"))
    return summary


def _judge_tokens(raw: Any) -> int | None:
    grading = raw.get("gradingResult") or {}
    usage = grading.get("tokensUsed") or {}
    return whole_number(usage.get("total"))

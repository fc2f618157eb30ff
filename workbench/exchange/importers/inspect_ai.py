"""Inspect logs, old and current, as .json or as an .eval archive."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from workbench.errors import WorkbenchError
from workbench.exchange.blame import record_error
from workbench.exchange.fields import IdCheck, optional_text, reading
from workbench.exchange.imported import ImportedRun, ImportedTrial
from workbench.exchange.importers.eval_archive import read_archive
from workbench.exchange.importers.inspect_events import agent_summary, reached_scoring, sample_usage
from workbench.exchange.input_file import InputFile
from workbench.exchange.options import ImportOptions
from workbench.exchange.scale import scale_log
from workbench.exchange.scorer import pick_scorer
from workbench.files.cells import small_number, word_truth
from workbench.records.chat import content_text, from_chat
from workbench.records.fingerprint import fingerprint
from workbench.records.trace import Message, as_text
from workbench.records.trial import Criterion

FORMAT = "Inspect"
_LETTERS = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
# Inspect's model graders say this of a reply without a grade, which older versions then score as I.
_NO_GRADE = "Grade not found in model output"
_WORDING = ("template", "instructions")
_JUDGE_OPTIONS = ("model", "model_role")
_ATTACHMENT = "attachment://"


@dataclass(kw_only=True)
class _Sample:
    """A trial, and what is needed to score it once all samples are read and the scorer is chosen."""

    trial: ImportedTrial
    values: dict[str, Any]
    """By scorer."""
    judges: dict[str, str]
    """By scorer."""
    target: Any
    choices: Any
    error: str
    """What Inspect recorded, whether the agent or a scorer met it."""


def recognises(file: InputFile) -> bool:
    """Any zip too, since `read_archive` says what else one may be."""
    if file.is_zip:
        return True
    log = file.document
    return isinstance(log, dict) and isinstance(log.get("eval"), dict) and "task" in log["eval"]


def read(file: InputFile, options: ImportOptions) -> list[ImportedRun]:
    log = read_archive(file.path) if file.is_zip else file.document
    spec = log["eval"]
    ids = IdCheck()
    samples = []
    for number, raw in enumerate(log.get("samples") or (), 1):
        with reading(file.path, f"sample {number}") as place:
            samples.append(_read_sample(raw, place, spec, ids))
    if not samples:
        return []
    run = ImportedRun(source="inspect", trials=[sample.trial for sample in samples])
    run.scorer = pick_scorer(file.path, _scorer_names(samples), options, run.notes)
    settings = _scorer_settings(spec, run.scorer)
    for sample in samples:
        _score(sample, run.scorer)
        _take_fingerprints(sample, settings)
    has_numbers = any(_is_number(sample.values.get(run.scorer)) for sample in samples)
    run.scale = scale_log(run.trials, options.scale, run.notes, always_fractions=not has_numbers)
    run.judge = optional_text(_judge(samples, spec, run.scorer, settings))
    _describe(run, spec)
    status = log.get("status")
    if status != "success":
        run.notes.append(f"The log's status is {as_text(status)}, so trials may be missing.")
        run.planned = _planned(spec)
    return [run]


def _scorer_names(samples: list[_Sample]) -> Iterator[str]:
    for sample in samples:
        for name, value in sample.values.items():
            if value is not None:
                yield name


def _declared_scorers(spec: Any) -> dict[str, Any]:
    """Each one's options, by its name."""
    return {scorer["name"]: scorer.get("options") or {} for scorer in spec.get("scorers") or ()}


def _scorer_settings(spec: Any, scorer: str) -> Any:
    """--score SCORER.KEY has the options of SCORER."""
    declared = _declared_scorers(spec)
    return declared.get(scorer) or declared.get(scorer.partition(".")[0]) or {}


def _judge(samples: list[_Sample], spec: Any, scorer: str, settings: Any) -> Any:
    """The model that graded, or else the one that the log says would."""
    roles = spec.get("model_roles") or {}
    grader = roles.get("grader")
    if judge := _judge_in_events(samples, scorer) or settings.get("model"):
        return judge
    if isinstance(grader, dict):
        grader = grader["model"]
    if grader:
        return grader
    # Without options, Inspect's own model graders ask the agent's model.
    if (
        scorer.startswith("model_graded")
        and spec.get("packages")
        and _declared_scorers(spec).get(scorer) == {}
    ):
        return spec["model"]
    return grader


def _judge_in_events(samples: list[_Sample], scorer: str) -> str | None:
    """In the first sample that has one: this scorer's, or else another's."""
    for sample in samples:
        if scorer in sample.judges:
            return sample.judges[scorer]
        if sample.judges:
            return next(iter(sample.judges.values()))
    return None


def _describe(run: ImportedRun, spec: Any) -> None:
    run.suite = as_text(spec["task"])
    run.version = optional_text(spec.get("task_version"))
    run.model = optional_text(spec.get("model"))
    revision = spec.get("revision") or {}
    run.git_sha = optional_text(revision.get("commit"))
    run.git_dirty = revision.get("dirty")


def _planned(spec: Any) -> dict[str, int]:
    config = spec.get("config") or {}
    epochs = int(config.get("epochs") or 1)
    dataset = spec.get("dataset") or {}
    return {as_text(sample_id): epochs for sample_id in dataset.get("sample_ids") or ()}


def _score(sample: _Sample, scorer: str) -> None:
    trial = sample.trial
    own = [criterion for criterion in trial.criteria if criterion.name == scorer]
    others = [criterion for criterion in trial.criteria if criterion.name != scorer]
    trial.criteria = own + others
    value = sample.values.get(scorer)
    if trial.error or trial.grading_error:
        return
    if sample.error:
        record_error(trial, sample.error)
    elif own and own[0].reason.startswith(_NO_GRADE):
        trial.grading_error = f"{scorer}: {own[0].reason}"
    elif value is not None:
        trial.score = _number(value)
        if trial.score is None:
            raise WorkbenchError(
                f"{trial.place}: {scorer} is {value!r:.60}, which is no score. Pick another with --score."
            )


def _take_fingerprints(sample: _Sample, settings: dict[str, Any]) -> None:
    wording = {key: settings[key] for key in _WORDING if settings.get(key)}
    sample.trial.criteria_fingerprint = f"inspect:{fingerprint(sample.target, wording)}"
    others = {}
    for key, value in settings.items():
        if key not in _WORDING and key not in _JUDGE_OPTIONS and value is not None:
            others[key] = value
    sample.trial.check_code = f"inspect:{fingerprint(sample.choices or None, others)}"


def _read_sample(raw: Any, place: str, spec: Any, ids: IdCheck) -> _Sample:
    attachments = raw.get("attachments") or {}
    turns = [_attached(turn, attachments) for turn in _user_turns(raw.get("input"))]
    trial = ImportedTrial(
        place=place,
        scenario=ids.text(raw["id"], place),
        number=int(raw.get("epoch") or 1) - 1,
        input=turns,
        input_fingerprint=f"inspect:{fingerprint(turns)}",
        metadata=dict(raw.get("metadata") or {}),
        messages=[_message(message, attachments) for message in raw.get("messages") or ()],
    )
    values = {}
    criteria = []
    for scorer, score in _scores(raw).items():
        for name, value in _named_values(scorer, score.get("value")).items():
            values[name] = value
            criteria.append(_criterion(name, value, score, raw.get("target"), attachments))
    trial.criteria = criteria
    usage = sample_usage(raw, spec.get("model"))
    trial.summary = agent_summary(raw, usage)
    trial.judge_tokens = usage.judge_tokens
    error = _error_text(raw.get("error"))
    if invalidation := raw.get("invalidation"):
        trial.error = f"it was invalidated: {as_text(invalidation.get('reason')) or 'no reason given'}"
        trial.criteria = ()
    elif error and reached_scoring(raw):
        trial.grading_error = error
    return _Sample(
        trial=trial,
        values=values,
        judges=usage.judges,
        target=raw.get("target"),
        choices=raw.get("choices"),
        error=error,
    )


def _user_turns(given: Any) -> list[str]:
    if isinstance(given, list):
        return [content_text(message["content"]) for message in given if message["role"] == "user"]
    return [as_text(given)]


def _scores(raw: Any) -> Any:
    """By scorer. An old log has one score, without a name."""
    if raw.get("scores"):
        return raw["scores"]
    if raw.get("score"):
        return {"score": raw["score"]}
    return {}


def _named_values(scorer: str, value: Any) -> dict[str, Any]:
    """Each part of a dict is a score of its own."""
    if isinstance(value, dict):
        return {f"{scorer}.{key}": part for key, part in value.items()}
    return {scorer: value}


def _criterion(name: str, value: Any, score: Any, target: Any, attachments: Any) -> Criterion:
    number = _number(value)
    reason = _attached(as_text(score.get("explanation")), attachments) or f"scored {as_text(value)}"
    metadata = score.get("metadata") or {}
    passed = None
    if number is not None and not reason.startswith(_NO_GRADE):
        passed = number >= 1
    return Criterion(
        name=name,
        kind="rubric" if "grading" in metadata else "check",
        passed=passed,
        reason=reason,
        truth=target or None,
    )


def _error_text(error: Any) -> str:
    if isinstance(error, dict):
        return as_text(error.get("message"))
    return as_text(error)


def _message(raw: Any, attachments: Any) -> Message:
    parts = raw.get("content")
    if not isinstance(parts, list):
        parts = [{"type": "text", "text": parts}]
    shown = []
    thoughts = []
    for part in parts:
        if "text" in part:
            part = part | {"text": _attached(as_text(part["text"]), attachments)}
        if part.get("type") != "reasoning":
            shown.append(part)
        elif not part.get("redacted"):
            thoughts.append(_attached(as_text(part.get("reasoning")), attachments))
    message = from_chat(raw | {"content": shown})
    message.reasoning += "\n".join(thoughts)
    error = raw.get("error")
    if isinstance(error, dict) and not message.content:
        message.content = f"Error: {_error_text(error)}"
    return message


def _attached(text: str, attachments: Any) -> str:
    """Inspect keeps a long text once, and leaves a reference in its place."""
    if not text.startswith(_ATTACHMENT):
        return text
    return as_text(attachments.get(text.removeprefix(_ATTACHMENT), text))


def _is_number(value: Any) -> bool:
    """As against a letter or a truth, whose scale is known."""
    return small_number(as_text(value)) is not None


def _number(value: Any) -> float | None:
    if isinstance(value, int | float):
        return float(value)
    if not isinstance(value, str):
        return None
    if value in _LETTERS:
        return _LETTERS[value]
    if (truth := word_truth(value)) is not None:
        return float(truth)
    return small_number(value)

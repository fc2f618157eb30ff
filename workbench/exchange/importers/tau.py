"""tau-bench trajectories."""

from pathlib import Path
from typing import Any

from workbench.exchange.blame import record_error
from workbench.exchange.fields import IdCheck, chat_messages, each_record
from workbench.exchange.imported import ImportedRun, ImportedTrial, ImportOptions, pick_scorer
from workbench.exchange.scale import scale_log
from workbench.records.fingerprint import fingerprint
from workbench.records.trace import as_text
from workbench.records.trial import Criterion

FORMAT = "tau-bench"
_PARTS = {
    "r_actions": ("actions", "the final database {} the expected one", ("differs from", "matches")),
    "r_outputs": ("outputs", "the required outputs were {}", ("not all given", "given")),
}


def recognises(document: Any) -> bool:
    first = document[0] if isinstance(document, list) and document else None
    return isinstance(first, dict) and {"task_id", "reward", "traj"} <= first.keys()


def read(path: Path, document: Any, options: ImportOptions) -> list[ImportedRun]:
    notes: list[str] = []
    scorer, ids = pick_scorer(path, ["reward"], options, notes), IdCheck()
    rows = list(each_record(path, "record", document, lambda record, place: _row(record, place, ids)))
    scale = scale_log(rows, options.scale, notes, always_fractions=True)
    return [ImportedRun("tau-bench", rows, scorer=scorer, notes=notes, scale=scale)]


def _row(record: Any, place: str, ids: IdCheck) -> ImportedTrial:
    info = record.get("info") or {}
    task = info.get("task") or {}
    row = ImportedTrial(place, ids.text(record["task_id"], place), record.get("trial"), None)
    row.messages = chat_messages(record["traj"])
    row.trial.round_trips = sum(message.role == "assistant" for message in row.messages)
    if task:
        row.input, row.metadata = [as_text(task.get("instruction"))], {"user_id": task.get("user_id")}
        row.input_fingerprint = f"tau-bench:{fingerprint(row.input)}"
        row.criteria_fingerprint = f"tau-bench:{fingerprint(task.get('actions'), task.get('outputs'))}"
    parts = (info.get("reward_info") or {}).get("info") or {}
    row.criteria = [
        Criterion(name, "check", bool(parts[key]), reason.format(words[bool(parts[key])]))
        for key, (name, reason, words) in _PARTS.items()
        if key in parts
    ]
    if error := as_text(info.get("error")):
        record_error(row, error)
    else:
        row.score = float(record["reward"])
    return row

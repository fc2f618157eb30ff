"""suites/<name>/labels.jsonl: append-only, one self-contained line a label."""

from collections.abc import Iterable
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.files.record_logs import append_shared, read_shared, shared_lines
from workbench.files.records import parse_record
from workbench.records.label import Example, Label
from workbench.store.layout import check_format

LABELS_FILE = "labels.jsonl"
ATTRIBUTES_FILE = ".gitattributes"
_MERGE_RULE = f"{LABELS_FILE} merge=union"


def add_labels(suite_folder: Path, labels: Iterable[Label]) -> None:
    _add_merge_rule(suite_folder / ATTRIBUTES_FILE)
    append_shared(suite_folder / LABELS_FILE, *labels)


def _add_merge_rule(attributes: Path) -> None:
    """So that git keeps both sides' labels when two branches have added some."""
    with attributes.open("a+", encoding="utf-8") as file:
        file.seek(0)
        rules = file.read()
        if _MERGE_RULE in rules:
            return
        if rules and not rules.endswith("\n"):
            file.write("\n")
        file.write(f"{_MERGE_RULE}\n")


def read_labels(suite_folder: Path) -> list[Label]:
    """Those that stand."""
    return standing(read_answers(suite_folder))


def standing(labels: Iterable[Label]) -> list[Label]:
    return [label for label in labels if label.passed is not None]


def read_answers(suite_folder: Path) -> list[Label]:
    """With those that were taken back but keep a blind answer. Work on labels must not go on without some."""
    labels, faults = read_sound_labels(suite_folder)
    if faults:
        raise faults[0]
    return labels


def read_sound_labels(suite_folder: Path) -> tuple[list[Label], list[WorkbenchError]]:
    """As `read_answers`, of the lines that can be read, and the fault of each line that cannot."""
    labels = []
    faults = []
    for place, line in shared_lines(suite_folder / LABELS_FILE):
        try:
            label = parse_record(line, Label, place)
            check_format(place, label.format)
        except WorkbenchError as fault:
            faults.append(fault)
        else:
            labels.append(label)
    return _latest(labels), faults


def _latest(labels: list[Label]) -> list[Label]:
    """Each author's latest word on each example. By time, not by line, since git merges by union."""
    latest: dict[tuple[str, str], Label] = {}
    for label in sorted(labels, key=lambda label: label.at):
        key = (label.example.id, label.author)
        latest.pop(key, None)  # So that the result is in the order of time too.
        latest[key] = label
    return [label for label in latest.values() if label.first_answer is not None]


def add_picked(cache: Path, suite: str, example: Example) -> None:
    """Put an example at the front of this machine's queue."""
    append_shared(_picked_path(cache, suite), example)


def read_picked(cache: Path, suite: str) -> list[Example]:
    """An example that was picked twice comes once."""
    by_id = {example.id: example for example in read_shared(_picked_path(cache, suite), Example)}
    return list(by_id.values())


def _picked_path(cache: Path, suite: str) -> Path:
    return cache / f"picked-{suite}.jsonl"

"""suites/<name>/labels.jsonl: append-only, one self-contained line a label."""

from collections.abc import Iterable
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.files.records import append_shared, parse_record, read_shared, shared_lines
from workbench.records.label import Example, Label
from workbench.store.layout import check_format

LABELS_FILE = "labels.jsonl"
_MERGE_RULE = f"{LABELS_FILE} merge=union"


def add_labels(suite_folder: Path, labels: Iterable[Label]) -> None:
    attributes = suite_folder / ".gitattributes"
    with attributes.open("a+", encoding="utf-8") as file:
        file.seek(0)
        if _MERGE_RULE not in (rules := file.read()):
            file.write(("\n" if rules and not rules.endswith("\n") else "") + _MERGE_RULE + "\n")
    append_shared(suite_folder / LABELS_FILE, *labels)


def read_labels(suite_folder: Path) -> list[Label]:
    """For work on the labels themselves, which must not go on without some of them."""
    labels, faults = read_sound_labels(suite_folder)
    if faults:
        raise faults[0]
    return labels


def read_sound_labels(suite_folder: Path) -> tuple[list[Label], list[WorkbenchError]]:
    """The labels of the lines that can be read, and the fault of each line that cannot."""
    labels, faults = [], []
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
        latest.pop((label.example.id, label.author), None)
        latest[label.example.id, label.author] = label
    return [label for label in latest.values() if label.passed is not None]


def add_picked(cache: Path, suite: str, example: Example) -> None:
    """Put an example at the front of this machine's queue."""
    append_shared(cache / f"picked-{suite}.jsonl", example)


def read_picked(cache: Path, suite: str) -> list[Example]:
    return list(
        {example.id: example for example in read_shared(cache / f"picked-{suite}.jsonl", Example)}.values()
    )

"""A stored run's folder: its name, the names of its files, and reading its manifest."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.files.documents import parse_json
from workbench.files.records import parse_record
from workbench.files.text import numbered_names, read_text, slug
from workbench.records.manifest import Manifest
from workbench.records.run import UNSCORED_FORMAT, Run

MANIFEST = "manifest.json"
SCENARIOS = "suite.json"
TRIALS = "trials.jsonl"
TRACES = "traces.jsonl"
MARKS = "marks.jsonl"
MODES = "modes.jsonl"
HOME = "home.json"
NOTE = "note.txt"
PINNED = "pinned.json"
RENAMED = "renamed"
STOP_REQUEST = "stop"
GRADINGS = "gradings"
GRADING = "grading.json"
GRADES = "grades.jsonl"
SUMMARY = "summary.json"
STAGING = ".staging-"

_NEWEST_FORMAT = UNSCORED_FORMAT
_TIME_FORMAT = "%Y%m%dT%H%M%SZ"
_TIME_LENGTH = len("20250131T235959Z")


def folder_names(manifest: Manifest) -> Iterator[str]:
    """`<UTC time>-<slug>`, and then the same with `-2`, `-3` and so on, for when a name is taken."""
    time = datetime.fromisoformat(manifest.created).strftime(_TIME_FORMAT)
    return numbered_names(f"{time}-{slug(manifest.name)}")


@dataclass(frozen=True)
class FolderName:
    """The parts of a name that `folder_names` gave. Only the manifest holds the run's exact name."""

    time: str
    slug: str
    """With the number after it, if there is one."""

    @classmethod
    def of(cls, folder: Path) -> "FolderName":
        return cls(time=folder.name[:_TIME_LENGTH], slug=folder.name.partition("-")[2])

    @property
    def slug_without_number(self) -> str:
        return self.slug.rpartition("-")[0]


def run_folders(runs: Path) -> list[Path]:
    """Without those that are still being made, whose names begin with a dot."""
    manifests = runs.glob(f"*/{MANIFEST}")
    return [path.parent for path in manifests if not path.parent.name.startswith(".")]


def check_format(place: Path | str, version: object) -> None:
    if isinstance(version, int) and version > _NEWEST_FORMAT:
        raise WorkbenchError(
            f"{place} is in format {version}, from a newer release; this one reads up to format "
            f"{_NEWEST_FORMAT}. Upgrade eval-workbench."
        )


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    text = read_text(path)
    try:
        manifest = parse_record(text, Manifest, str(path))
    except WorkbenchError:
        # A syntax error has a place to name, and what a newer release wrote is not damaged.
        document = parse_json(text, path)
        if isinstance(document, dict):
            check_format(path, document.get("format"))
        raise
    check_format(path, manifest.format)
    manifest.id = folder.name
    return manifest


def read_note(folder: Path) -> str:
    path = folder / NOTE
    return read_text(path).strip() if path.exists() else ""


def grading_ids(folder: Path) -> list[str]:
    """Oldest first."""
    ids = [path.name for path in (folder / GRADINGS).iterdir() if path.name.isdecimal()]
    if not ids:
        raise WorkbenchError(f"{folder / GRADINGS} is empty. Restore it from git or a backup.")
    return sorted(ids, key=int)


def current_grading_id(folder: Path) -> str:
    return grading_ids(folder)[-1]


def grading_folder(folder: Path, grading_id: str) -> Path:
    return folder / GRADINGS / grading_id


def unlisted_scenario(folder: Path, scenario: str) -> WorkbenchError:
    return WorkbenchError(
        f"{folder} has a trial of {scenario!r}, which its {SCENARIOS} does not list. "
        "Restore the folder from git or a backup."
    )


def stored_folder(run: Run) -> Path:
    if run.folder is None:
        raise WorkbenchError(
            f"{run.name} is a file, and no stored run. Store it first, with `workbench import`."
        )
    return run.folder

"""The files of a run's folder, and who is writing to it."""

from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.files.documents import parse_json
from workbench.files.records import parse_record
from workbench.files.text import read_text
from workbench.records.manifest import FORMAT_VERSION, Manifest
from workbench.records.run import Run, RunState
from workbench.system.locks import is_locked, lock_unless_held

MANIFEST = "manifest.json"
SCENARIOS = "suite.json"
TRIALS = "trials.jsonl"
TRACES = "traces.jsonl"
MARKS = "marks.jsonl"
STOP_REQUEST = "stop"
GRADINGS = "gradings"
GRADING = "grading.json"
GRADES = "grades.jsonl"
SUMMARY = "summary.json"
STAGING = ".staging-"


def check_format(place: Path | str, version: object) -> None:
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise WorkbenchError(
            f"{place} is in format {version}, from a newer release; this one reads up to format "
            f"{FORMAT_VERSION}. Upgrade eval-workbench."
        )


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    text = read_text(path)
    if isinstance(document := parse_json(text, path), dict):
        check_format(path, document.get("format"))
    manifest = parse_record(text, Manifest, str(path))
    manifest.id = folder.name
    return manifest


def grading_ids(folder: Path) -> list[str]:
    ids = sorted((path.name for path in (folder / GRADINGS).iterdir() if path.name.isdecimal()), key=int)
    if not ids:
        raise WorkbenchError(f"{folder / GRADINGS} is empty. Restore it from git or a backup.")
    return ids


def take_run_lock(folder: Path) -> int:
    """Become the run's one writer, until the handle is closed or the process ends."""
    handle = lock_unless_held(folder / TRIALS)
    if handle is None:
        raise WorkbenchError(f"Another process is writing {folder}. Wait for it to end, or stop it first.")
    return handle


def run_state(folder: Path, manifest: Manifest) -> RunState:
    if manifest.ending:
        return manifest.ending.state
    if is_locked(folder / TRIALS):
        return "live"
    # The writer may have finished since the manifest was read.
    manifest.ending = read_manifest(folder).ending
    return manifest.ending.state if manifest.ending else "interrupted"


def request_stop(folder: Path) -> None:
    if run_state(folder, read_manifest(folder)) != "live":
        raise WorkbenchError(f"{folder.name} is not running.")
    (folder / STOP_REQUEST).touch()


def stored_folder(run: Run) -> Path:
    if run.folder is None:
        raise WorkbenchError(
            f"{run.name} is a file, and no stored run. Store it first, with `workbench import`."
        )
    return run.folder

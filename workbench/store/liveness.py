"""Who is writing a run, and asking it to stop. A run is live while its trials file is locked."""

from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.records.manifest import Manifest
from workbench.records.run import RunState
from workbench.store import layout
from workbench.system.locks import is_locked, lock_unless_held


def take_run_lock(folder: Path) -> int:
    """Become the run's one writer, until the handle is closed or the process ends."""
    handle = lock_unless_held(folder / layout.TRIALS)
    if handle is None:
        raise WorkbenchError(f"Another process is writing {folder}. Wait for it to end, or stop it first.")
    return handle


def run_state(folder: Path, manifest: Manifest) -> RunState:
    """Gives the manifest its ending, if the run has ended since it was read."""
    if manifest.ending:
        return manifest.ending.state
    if is_locked(folder / layout.TRIALS):
        return "live"
    manifest.ending = layout.read_manifest(folder).ending
    if manifest.ending:
        return manifest.ending.state
    return "interrupted"


def check_running(folder: Path) -> None:
    if run_state(folder, layout.read_manifest(folder)) != "live":
        raise WorkbenchError(f"{folder.name} is not running.")


def request_stop(folder: Path) -> None:
    check_running(folder)
    (folder / layout.STOP_REQUEST).touch()

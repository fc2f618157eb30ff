"""Renaming, annotating and removing a stored run."""

import os
import shutil
from contextlib import ExitStack
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.files.text import write_whole
from workbench.store import layout
from workbench.store.liveness import take_run_lock
from workbench.store.pins import may_be_pinned
from workbench.store.writer import replace_manifest, writing
from workbench.system.locks import locked


def rename_run(folder: Path, name: str) -> None:
    """Its id stays, since pins, labels and other runs refer to that."""
    with writing(folder):
        manifest = layout.read_manifest(folder)
        manifest.name = name
        (folder / layout.RENAMED).touch()  # Its folder's name no longer says what it is called.
        replace_manifest(folder, manifest)


def write_note(folder: Path, note: str) -> None:
    if note:
        write_whole(folder / layout.NOTE, note + "\n")
    else:
        (folder / layout.NOTE).unlink(missing_ok=True)


def remove_runs(runs: Path, folders: list[Path]) -> None:
    """All or none. The locks keep each from being pinned or resumed meanwhile."""
    with locked(runs), ExitStack() as held:
        for folder in folders:
            if may_be_pinned(runs, folder.name):
                raise WorkbenchError(f"{folder.name} has just been pinned, so nothing was removed.")
            held.callback(os.close, take_run_lock(folder))
        # Under a draft's name, what a kill leaves is seen by nobody, and the next run clears it away.
        drafts = [folder.rename(runs / f"{layout.STAGING}{folder.name}") for folder in folders]
        for draft in drafts:
            if draft.is_symlink():
                draft.unlink()
            else:
                shutil.rmtree(draft)

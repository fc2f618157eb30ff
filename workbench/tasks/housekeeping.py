"""Unpinning, renaming, annotating and removing stored runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from shlex import quote

from workbench.blanking.keys import Keys
from workbench.compare.first_pin import PinHistory
from workbench.errors import WorkbenchError, counted, listed
from workbench.store import housekeeping, layout
from workbench.store.catalog import Catalog, ListedRun, find_run, no_such_run
from workbench.store.past_pins import forget_pinned
from workbench.store.pins import may_be_pinned, pin_key, remove_pin
from workbench.system.locks import is_locked
from workbench.tasks.open_run import folder_named
from workbench.workspace.root import Workspace

__all__ = ["Done", "Removal", "annotate", "note_of", "plan_removal", "remove", "rename", "unpin"]


@dataclass(frozen=True)
class Done:
    run_id: str
    message: str


def unpin(workspace: Workspace, reference: str) -> Done:
    """A present pin stops being the baseline. A present or past one is no longer a first pin."""
    # A pin whose folder is gone can be named only by its id.
    is_gone = not folder_named(workspace.runs, reference) and may_be_pinned(workspace.runs, reference)
    if is_gone and remove_pin(workspace.runs, reference):
        return Done(reference, f"Unpinned {reference}, whose folder is gone.")
    folder = _stored_folder(workspace, reference)
    suite, _ = pin_key(layout.read_manifest(folder))
    others = [run.manifest for run in Catalog(workspace.runs).list().runs]
    past_pins = [pin.manifest.id for pin in PinHistory(workspace.runs, suite, others).pins]
    keys = remove_pin(workspace.runs, folder.name)
    if not keys and folder.name not in past_pins:
        raise WorkbenchError(f"{folder.name} is not pinned. `workbench runs` shows which runs are.")
    forget_pinned(folder, suite)
    if not keys:
        return Done(folder.name, f"{folder.name} no longer counts among the past pins of {suite}.")
    models = listed(model for _, model in keys)
    return Done(folder.name, f"Unpinned {folder.name}. It is no longer the baseline of {suite} for {models}.")


def rename(workspace: Workspace, reference: str, name: str) -> Done:
    folder = _stored_folder(workspace, reference)
    name = name.strip()
    if not name or not name.isprintable():
        raise WorkbenchError("A run's name is one line of text, and cannot be empty.")
    if name != folder.name and name in {other.name for other in layout.run_folders(workspace.runs)}:
        raise WorkbenchError(f"{name} is the id of another run. Choose another name.")
    if _is_live(folder):
        raise WorkbenchError(f"{folder.name} is still running. Rename it once it has ended.")
    namesake = find_run(workspace.runs, name)
    housekeeping.rename_run(folder, name)
    message = f"{folder.name} is now called {name}. Its id stays."
    if namesake and namesake != folder and (newest := find_run(workspace.runs, name)):
        message += f" Another run has that name too, and it stands for the newest, {newest.name}."
    return Done(folder.name, message)


def note_of(workspace: Workspace, reference: str) -> Done:
    folder = _stored_folder(workspace, reference)
    return Done(folder.name, layout.read_note(folder))


def annotate(workspace: Workspace, reference: str, note: str) -> Done:
    """An empty note takes the old one off."""
    folder = _stored_folder(workspace, reference)
    note = Keys(workspace.secrets()).blank(note.strip())
    housekeeping.write_note(folder, note)
    return Done(folder.name, f"Noted on {folder.name}." if note else f"Took the note off {folder.name}.")


@dataclass(frozen=True)
class Removal:
    """Runs that may be removed, and what a person should know before saying yes."""

    folders: list[Path]
    consequences: list[str]

    @property
    def ids(self) -> list[str]:
        return [folder.name for folder in self.folders]

    @property
    def question(self) -> str:
        return f"Remove {counted(len(self.folders), 'run')} for good?"


def plan_removal(workspace: Workspace, references: Sequence[str]) -> Removal:
    """A run that cannot be read can be removed too."""
    folders = list(dict.fromkeys(_stored_folder(workspace, reference) for reference in references))
    kept = [run for run in Catalog(workspace.runs).list().runs if run.folder not in folders]
    consequences = []
    for folder in folders:
        _check_removable(workspace, folder, kept)
        consequences.append(" ".join([folder.name, *_what_goes_with(folder, kept)]))
    return Removal(folders, [*consequences, "Their traces, grades and marks go too. Labels are kept."])


def remove(workspace: Workspace, removal: Removal) -> str:
    from workbench.search.index import Index

    housekeeping.remove_runs(workspace.runs, removal.folders)
    Index(workspace.root).keep_only({folder.name for folder in layout.run_folders(workspace.runs)})
    return f"Removed {listed(removal.ids)}."


def _check_removable(workspace: Workspace, folder: Path, kept: list[ListedRun]) -> None:
    problem = None
    if may_be_pinned(workspace.runs, folder.name):
        problem = f"is pinned. Pin another run, or run `workbench unpin {quote(folder.name)}`"
    elif _is_live(folder):
        problem = "is still running. Stop it first"
    for run in kept:
        if run.manifest.baseline == folder.name and run.state == "live":
            problem = f"is the baseline of {run.id}, which is still running. Wait for that to end"
        elif run.manifest.paired_with == folder.name and run.state in ("stopped", "interrupted"):
            problem = f"ran beside {run.id}, which cannot be resumed without it. Remove both"
    if problem:
        raise WorkbenchError(f"Nothing was removed: {folder.name} {problem}.")


def _what_goes_with(folder: Path, kept: list[ListedRun]) -> Iterator[str]:
    for run in kept:
        if run.manifest.paired_with == folder.name:
            yield f"(it ran beside {run.manifest.name}, which will have no baseline of its own)"
    compared = [run for run in kept if run.manifest.baseline == folder.name and not run.manifest.paired_with]
    if compared:
        yield f"(it was the baseline of {counted(len(compared), 'run')} in the suite's history)"


def _is_live(folder: Path) -> bool:
    return (folder / layout.TRIALS).exists() and is_locked(folder / layout.TRIALS)


def _stored_folder(workspace: Workspace, reference: str) -> Path:
    """Never a folder outside this workspace's runs, though other commands read those."""
    folder = folder_named(workspace.runs, reference)
    if folder is None:
        raise no_such_run(workspace.runs, reference)
    if folder.parent.resolve() != workspace.runs.resolve():
        raise WorkbenchError(f"{folder} is not in {workspace.runs}. Run this in its own workspace.")
    return workspace.runs / folder.name

"""The edits that Review has made to a suite and that nobody has accepted. They outlast the screen."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.files.records import read_record, write_record
from workbench.system.git import text_at_head
from workbench.workspace.edit_suite import FileEdit
from workbench.workspace.root import Workspace

# Any bytes are text in it, so a file comes back exactly as it was.
_ENCODING = "latin-1"


@dataclass(frozen=True)
class _Saved:
    path: str
    """From the workspace's root, which may be moved or copied."""
    before: str
    after: str


class OpenEdits:
    """One edit for each file: from before its first change to after its last."""

    def __init__(self, workspace: Workspace, suite: str) -> None:
        self._workspace = workspace
        self._name = f"edits-{suite}.json"

    def read(self) -> list[FileEdit]:
        """Without those that have since been undone by hand, or committed."""
        saved: list[_Saved] = []
        with suppress(WorkbenchError):
            saved = read_record(self._path, list[_Saved])
        root = self._workspace.root
        edits = [
            FileEdit(root / each.path, each.before.encode(_ENCODING), each.after.encode(_ENCODING))
            for each in saved
        ]
        return [edit for edit in edits if _is_open(edit)]

    def add(self, edit: FileEdit) -> None:
        by_path = {each.path: each for each in self.read()}
        earlier = by_path.get(edit.path)
        # Undoing past a change that was made elsewhere would lose it.
        if earlier and earlier.after == edit.before:
            edit = FileEdit(edit.path, earlier.before, edit.after)
        by_path[edit.path] = edit
        self._write(by_path.values())

    def undo(self) -> None:
        """One that cannot be undone stays open, and does not hold up the others."""
        problems = []
        for edit in self.read():
            try:
                edit.undo()
            except WorkbenchError as error:
                problems.append(str(error))
        self._write(self.read())
        if problems:
            raise WorkbenchError(" ".join(problems))

    def forget(self) -> None:
        self._path.unlink(missing_ok=True)

    @property
    def _path(self) -> Path:
        return self._workspace.cache() / self._name

    def _write(self, edits: Iterable[FileEdit]) -> None:
        saved = []
        for edit in edits:
            path = edit.path.relative_to(self._workspace.root).as_posix()
            saved.append(_Saved(path, edit.before.decode(_ENCODING), edit.after.decode(_ENCODING)))
        write_record(self._path, saved, list[_Saved])


def _is_open(edit: FileEdit) -> bool:
    if not edit.path.exists() or edit.path.read_bytes() == edit.before:
        return False
    committed = text_at_head(edit.path)
    return (
        committed is None or committed.splitlines() != edit.after.decode("utf-8-sig", "replace").splitlines()
    )

"""What a person does about a run's failures."""

from pathlib import Path

from workbench.files.text import slug, write_whole
from workbench.records.run import Run
from workbench.store.marks import Marks

__all__ = ["Marks", "save_triage"]


def save_triage(run: Run, markdown: str) -> Path:
    """Beside a stored run's files, or else in the current folder. Returns the file."""
    path = Path(f"{slug(run.name)}-triage.md")
    if run.folder:
        path = run.folder / "triage.md"
    write_whole(path, markdown)
    return path

"""Writing down what triage found."""

from pathlib import Path

from workbench.files.text import numbered_names, slug, write_whole
from workbench.tasks.run_report import ChosenRuns

__all__ = ["save_triage"]


def save_triage(chosen_runs: ChosenRuns, markdown: str) -> Path:
    """Beside a stored run's files, or else in the current folder. Returns the file."""
    run = chosen_runs.candidate.run
    if run.folder:
        path = run.folder / "triage.md"
    else:
        path = _free_path(f"{slug(run.name)}-triage")
    write_whole(path, markdown)
    for opened in chosen_runs.opened:
        opened.marks.has_unsaved = False
    return path


def _free_path(stem: str) -> Path:
    """An earlier export is the only copy of the marks that were made on a file then."""
    paths = (Path(f"{name}.md") for name in numbered_names(stem))
    return next(path for path in paths if not path.exists())

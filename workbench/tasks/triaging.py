"""Writing down what triage found."""

from collections.abc import Sequence
from pathlib import Path

from workbench.files.text import numbered_names, slug, write_whole
from workbench.tasks.run_report import ChosenRuns

__all__ = ["save_report", "save_triage"]


def save_triage(chosen_runs: ChosenRuns, markdown: str) -> Path:
    """Beside a stored run's files, or else in the current folder. Returns the file."""
    run = chosen_runs.candidate.run
    if run.folder:
        path = run.folder / "triage.md"
    else:
        path = _free_path(f"{slug(run.name)}-triage", ".md")
    write_whole(path, markdown)
    for opened in chosen_runs.opened:
        opened.marks.has_unsaved = False
    return path


def save_report(chosen: Sequence[ChosenRuns], html: str) -> Path:
    """In the current folder, and never among the runs, where git would take its traces."""
    name = chosen[0].candidate.run.name if len(chosen) == 1 else "candidates"
    path = _free_path(f"{slug(name)}-report", ".html")
    write_whole(path, html)
    return path


def _free_path(stem: str, suffix: str) -> Path:
    """An earlier export is the only copy of the marks that were made on a file then."""
    paths = (Path(f"{name}{suffix}") for name in numbered_names(stem))
    return next(path for path in paths if not path.exists())

"""Labelling traces, to measure the judge: by hand from a queue, or from and to tables."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from workbench.calibration.label_tables import ImportedLabels, export_labels, import_labels
from workbench.calibration.queue import (
    LabelQueue,
    QueueMode,
    RunningAgreement,
    default_author,
    pick_for_labelling,
)
from workbench.records.run import Run
from workbench.tasks.exporting import save_table, table_form
from workbench.tasks.open_run import open_run
from workbench.tasks.own_files import check_output
from workbench.workspace.load_suite import load_suite
from workbench.workspace.root import Workspace

__all__ = [
    "ImportedLabels",
    "LabelQueue",
    "Labeller",
    "QueueMode",
    "RunningAgreement",
    "open_label_queue",
    "pick_for_labelling",
    "switch_mode",
]


class Labeller:
    """One author's work on one suite's labels. The author is git's user.name unless one is given."""

    def __init__(self, workspace: Workspace, suite_folder: Path, author: str | None = None) -> None:
        self._workspace = workspace
        self._suite = load_suite(suite_folder)
        self._author = author or default_author(workspace)

    def queue(
        self, rubric: str | None = None, mode: QueueMode = "new", run_names: Sequence[str] = ()
    ) -> LabelQueue:
        runs = [open_run(self._workspace, name).run for name in run_names]
        return LabelQueue(self._workspace, self._suite, self._author, rubric=rubric, mode=mode, runs=runs)

    def import_table(
        self, source: Path, rubric: str | None, columns: Mapping[str, str], exporting_to: Path | None = None
    ) -> ImportedLabels:
        """The path of an export that will follow is checked first, so that its refusal changes nothing."""
        if exporting_to:
            table_form(exporting_to)
            check_output(exporting_to, [source])
        return import_labels(self._suite, source, self._author, rubric, columns)

    def export_table(self, target: Path) -> None:
        form = table_form(target)
        save_table(export_labels(self._suite, form), form, target)


def open_label_queue(workspace: Workspace, suite_folder: Path, runs: Sequence[Run] = ()) -> LabelQueue:
    """It draws from the `runs` in view, whether or not they are the suite's, and from the suite's newest."""
    return LabelQueue(workspace, load_suite(suite_folder), default_author(workspace), in_view=runs)


def switch_mode(workspace: Workspace, queue: LabelQueue, mode: QueueMode) -> LabelQueue:
    """Asking for the mode that the queue has leads back to new examples."""
    if mode == queue.mode:
        mode = "new"
    return LabelQueue(
        workspace, queue.suite, queue.author, queue.rubric, mode, queue.runs, in_view=queue.in_view
    )

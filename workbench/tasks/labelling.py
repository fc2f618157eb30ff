"""Labelling traces, to measure the judge."""

from pathlib import Path

from workbench.calibration.queue import LabelQueue, default_author, pick_for_labelling
from workbench.workspace.load_suite import load_suite
from workbench.workspace.root import Workspace

__all__ = ["LabelQueue", "open_label_queue", "pick_for_labelling"]


def open_label_queue(workspace: Workspace, suite_folder: Path) -> LabelQueue:
    return LabelQueue(workspace, load_suite(suite_folder), default_author(workspace))

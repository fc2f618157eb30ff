"""Storing a file's runs in the workspace."""

from pathlib import Path

from workbench.exchange.detect import read_runs
from workbench.exchange.imported import ImportOptions
from workbench.store.reader import RunReader
from workbench.store.writer import store_runs
from workbench.tasks.open_run import OpenRun
from workbench.tasks.run_report import RunReport, match
from workbench.workspace.root import Workspace


def import_file(
    workspace: Workspace, path: Path, name: str | None, options: ImportOptions
) -> list[RunReport]:
    folders = store_runs(workspace.runs, read_runs(path, options, name))
    return [match(workspace, OpenRun(RunReader(folder)), None).read() for folder in folders]

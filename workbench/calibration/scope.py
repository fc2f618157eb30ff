"""The runs that calibration and review look at unless told otherwise."""

from workbench.records.run import Run
from workbench.store.catalog import Catalog
from workbench.store.pins import pinned_ids, read_pins
from workbench.store.reader import load_run
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite


def pinned_and_newest(workspace: Workspace, suite: Suite) -> list[Run]:
    """The pinned runs first, then the newest other one. With no pin, the two newest, oldest first."""
    listed = [run for run in Catalog(workspace.runs).list().of_suite(suite.name) if run.state != "live"]
    pinned = pinned_ids(read_pins(workspace.runs))
    chosen = [run for run in listed if run.id in pinned]
    others = [run for run in listed if run.id not in pinned][: 1 if chosen else 2]
    return [load_run(run.folder) for run in [*chosen, *reversed(others)]]

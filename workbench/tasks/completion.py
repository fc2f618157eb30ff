"""The names that the shell offers for what has been typed."""

from collections.abc import Iterable
from typing import Literal

from workbench.errors import WorkbenchError
from workbench.workspace.root import Workspace, require_workspace

NameKind = Literal["run", "suite", "agent"]


def complete_name(kind: NameKind, typed: str) -> list[str]:
    """A fault offers nothing, since a message would land in the middle of the command line."""
    try:
        names = set(_names(require_workspace(), kind))
    except (WorkbenchError, OSError):
        return []
    return sorted(name for name in names if name.startswith(typed) and name.isprintable())


def _names(workspace: Workspace, kind: NameKind) -> Iterable[str]:
    if kind == "suite":
        return workspace.suite_names()
    if kind == "agent":
        return workspace.config.agents
    from workbench.store.catalog import Catalog

    runs = Catalog(workspace.runs).list().runs
    return [run.id for run in runs] + [run.manifest.name for run in runs]

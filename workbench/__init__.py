"""Eval Workbench. The names in `__all__` are the public API; every submodule is private."""

from typing import TYPE_CHECKING, Any

from workbench.errors import WorkbenchError

if TYPE_CHECKING:
    from workbench.api import compare_runs, load_run, run_suite

__all__ = ["WorkbenchError", "compare_runs", "load_run", "run_suite"]


def __getattr__(name: str) -> Any:
    # Lazy, so that `workbench --help` does not pay for numpy and pydantic.
    if name in __all__:
        from workbench import api

        return getattr(api, name)
    raise AttributeError(f"module 'workbench' has no attribute {name!r}")

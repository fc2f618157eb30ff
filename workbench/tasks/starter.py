"""Writing the starter workspace."""

import shutil
from importlib import resources
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.store.writer import prepare_runs_folder
from workbench.workspace.folders import RUNS_FOLDER


def create_starter(folder: Path) -> list[Path]:
    """Returns the files that it wrote."""
    with resources.as_file(resources.files("workbench") / "starter") as starter:
        sources = _sources_by_target(starter, folder)
        for target in sources:
            if target.exists():
                raise WorkbenchError(f"{target} exists already, so nothing was written. Name another folder.")
        for target, source in sources.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
    prepare_runs_folder(folder / RUNS_FOLDER)
    return list(sources)


def _sources_by_target(starter: Path, folder: Path) -> dict[Path, Path]:
    sources = {}
    for source in sorted(starter.rglob("*")):
        target = folder / source.relative_to(starter)
        if source.suffix == ".toml":
            sources[target] = source
        elif source.suffix == ".txt":
            # The starter's Python is kept as text, so that it is no part of this package.
            sources[target.with_suffix("")] = source
    return sources

"""Where a workspace and its parts are. Finding them needs no configuration, which is slow to load."""

from pathlib import Path

from workbench.errors import WorkbenchError

CONFIG_FILE = "workbench.toml"
RUNS_FOLDER = "runs"
CACHE_FOLDER = ".workbench"


def find_root(start: Path | None = None) -> Path | None:
    folder = (start or Path.cwd()).resolve()
    for place in (folder, *folder.parents):
        if (place / CONFIG_FILE).is_file():
            return place
    return None


def no_workspace(start: Path | None = None) -> WorkbenchError:
    return WorkbenchError(
        f"There is no {CONFIG_FILE} in {start or Path.cwd()} or above it. "
        "Start a workspace with `workbench init`, or try `workbench demo`."
    )


def cache_folder(root: Path) -> Path:
    """A folder of things that can be made again, hidden from git."""
    folder = root / CACHE_FOLDER
    if not (folder / ".gitignore").exists():
        folder.mkdir(exist_ok=True)
        (folder / ".gitignore").write_text("*\n")
    return folder

"""The index's folder, with a folder for each run. All of it is a cache: what cannot be read is made again."""

import json
import shutil
import sys
import unicodedata
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from workbench.errors import explain
from workbench.files.text import write_whole
from workbench.workspace.folders import CACHE_FOLDER, cache_folder

_MAKERS = ("search/*.py", "triage/steps.py", "triage/end_state.py", "state/describe.py", "state/cells.py")
"""The code that decides what an index holds."""
_FOLDER = "search"
_CONTENTS = "contents"


def _version() -> str:
    """Taken from the code, since a number that someone forgot to raise would give wrong answers."""
    package = Path(__file__).parents[1]
    checksum = 0
    for pattern in _MAKERS:
        for path in sorted(package.glob(pattern)):
            checksum = zlib.crc32(path.read_bytes(), checksum)
    return f"{checksum:08x} {unicodedata.unidata_version} {sys.byteorder}"


VERSION = _version()


class Contents(NamedTuple):
    """What lets a run be searched without reading it, for as long as its files stay as they were."""

    version: str
    stamps: dict[str, str]
    """The size and times of each of the run's files."""
    name: str
    created: str
    notes: list[str]
    keys: list[str]
    """Of its segments, in order."""


class Index:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._folder = root / CACHE_FOLDER / _FOLDER
        self.problem = ""
        """Why it cannot be written, once that has been tried."""

    def segment_path(self, run_id: str, number: int) -> Path:
        return self._folder / run_id / str(number)

    def contents(self, run_id: str) -> Contents | None:
        with suppress(OSError, zlib.error, ValueError, TypeError):
            contents = Contents(
                *json.loads(zlib.decompress((self._folder / run_id / _CONTENTS).read_bytes()))
            )
            if contents.version == VERSION:
                return contents
        return None

    def save_segment(self, run_id: str, number: int, content: bytes) -> None:
        self._save(self.segment_path(run_id, number), content)

    def save_contents(self, run_id: str, contents: Contents) -> None:
        """It also removes the segments that the run no longer has, and what a kill left half written."""
        self._save(self._folder / run_id / _CONTENTS, zlib.compress(json.dumps(contents).encode()))
        _remove_all_but(self._folder / run_id, {_CONTENTS, *map(str, range(len(contents.keys)))})

    def keep_only(self, run_ids: set[str]) -> None:
        """The text of a run that was removed must not live on here."""
        _remove_all_but(self._folder, run_ids)

    def _save(self, path: Path, content: bytes) -> None:
        try:
            cache_folder(self._root)
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, content)
        except FileNotFoundError:
            pass  # Another search has tidied the draft away, and so has saved the same.
        except OSError as error:
            self.problem = f"The index cannot be saved, so each search reads every trace. {explain(error)}"


def _remove_all_but(folder: Path, names: set[str]) -> None:
    if folder.is_symlink():  # It leads to files that are not the index's to remove.
        return
    with suppress(OSError):
        for path in folder.iterdir():
            if path.name in names:
                continue
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)

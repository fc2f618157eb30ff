"""What a fixture's `ignore` leaves out of a comparison."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase


class Ignore:
    """Each entry may name columns, paths or JSON keys."""

    def __init__(self, entries: Iterable[str]) -> None:
        self.entries = list(entries)

    def within_a_folder(self) -> "Ignore":
        """For the databases and JSON files of a folder, where `*.log` means files, and no column or key."""
        return Ignore(entry for entry in self.entries if not entry.startswith("*."))

    def column(self, table: str, column: str) -> bool:
        """As `name` or `table.name`, in any case. A bare `log*` is meant for paths."""
        table = table.lower()
        column = column.lower()
        names = {column, f"{table}.{column}", f"*.{column}", f"{table}.*"}
        return any(entry.lower() in names for entry in self.entries)

    def table(self, table: str) -> bool:
        """`table.*` leaves out its rows too, and not only their values."""
        return any(entry.lower() == f"{table.lower()}.*" for entry in self.entries)

    def path(self, path: str) -> bool:
        """As in .gitignore: a pattern with no slash matches at any depth, and a folder covers its files."""
        if not path:
            return False
        parts = path.split("/")
        return any(_matches_path(entry, parts) for entry in self.entries)

    def key(self, keys: Sequence[str]) -> bool:
        """By its name, or by the last of the keys that lead to it, joined with dots."""
        endings = [".".join(keys[start:]) for start in range(len(keys))]
        for entry in self.entries:
            if any(ending == entry or fnmatchcase(ending, entry) for ending in endings):
                return True
        return False


def _matches_path(entry: str, parts: list[str]) -> bool:
    pattern = entry.removesuffix("/**").removesuffix("/")
    if "/" not in pattern:
        pattern = f"**/{pattern}"
    return _begins_with(parts, pattern.removeprefix("./").removeprefix("/").split("/"))


def _begins_with(parts: list[str], pattern: list[str]) -> bool:
    if not pattern:
        return True
    if pattern[0] == "**":
        return any(_begins_with(parts[start:], pattern[1:]) for start in range(len(parts)))
    if not parts:
        return False
    if parts[0] != pattern[0] and not fnmatchcase(parts[0], pattern[0]):
        return False
    return _begins_with(parts[1:], pattern[1:])

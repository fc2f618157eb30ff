"""Opening a database as its last commit left it, and reading how it is laid out."""

import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from workbench.state.cells import decode
from workbench.state.scratch import scratch_folder
from workbench.state.tree import journals

NEW = "main"
OLD = "original"
SEQUENCES = "sqlite_sequence"
PRAGMAS = ("user_version", "application_id")
_ROWID_NAMES = ("rowid", "_rowid_", "oid")
_FTS_TABLES = ("data", "idx", "docsize", "config", "segments", "segdir", "stat")
_RTREE_TABLES = ("node", "parent", "rowid")
_LITERAL = re.compile(r"[-+]?\d+(\.\d+)?|'([^']|'')*'|true|false", re.IGNORECASE)


@dataclass
class SchemaItem:
    sql: str
    is_virtual: bool = False
    owner: str | None = None
    """The virtual table whose rows this table holds."""
    is_internal: bool = False


Schema = dict[tuple[str, str], SchemaItem]
"""By kind and name."""


@dataclass(frozen=True)
class Table:
    schema: str
    name: str
    columns: list[str]
    """Without the generated ones, which follow from the others."""
    generated: list[str]
    key: list[str]
    rowid: str | None
    """A name for its rowid that no column has taken."""
    loosely_typed: list[str]
    """The columns that keep 1 and 1.0 apart."""
    defaults: dict[str, str]
    """As SQL, where they are constants."""

    @property
    def source(self) -> str:
        return f"{self.schema}.{quoted(self.name)}"

    @property
    def identity(self) -> list[str]:
        """What finds a row, as SQL. Empty for a table with no key whose columns hide its rowid."""
        if self.rowid:
            return [self.rowid]
        return [quoted(column) for column in self.key]

    def select_all(self) -> str:
        """The rowid or NULL, and then the columns."""
        values = ", ".join(quoted(column) for column in self.columns)
        return f"SELECT {self.rowid or 'NULL'}, {values} FROM {self.source} NOT INDEXED"

    def values_from(self, old: "Table", alias: str) -> list[str]:
        """SQL for a row of `old` in this table's columns, as ALTER TABLE would carry it over."""
        had = {column.lower() for column in old.columns}
        values = []
        for column in self.columns:
            if column.lower() in had:
                values.append(f"{alias}.{quoted(column)}")
            else:
                values.append(self.defaults.get(column, "NULL"))
        return values

    def finds_rows_like(self, old: "Table") -> bool:
        """If not, every old row counts as removed and every new one as added."""
        return bool(self.identity) and self.identity == old.identity


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@contextmanager
def open_pair(old: Path | None, new: Path) -> Iterator[sqlite3.Connection]:
    """Read-only, as the schemas OLD and NEW. No `old` stands for an empty database."""
    with ExitStack() as stack:
        uri = stack.enter_context(committed(new))
        database = stack.enter_context(closing(sqlite3.connect(uri, uri=True)))
        database.text_factory = decode
        attach_original(database, old, stack)
        yield database


def attach_original(database: sqlite3.Connection, old: Path | None, stack: ExitStack) -> None:
    uri = ":memory:"
    if old:
        uri = stack.enter_context(committed(old))
    database.execute(f"ATTACH ? AS {OLD}", (uri,))


@contextmanager
def committed(path: Path) -> Iterator[str]:
    """A URI that needs no lock, which the agent may still hold, and leaves no file beside the database."""
    pending = journals(path)
    if not pending:
        yield f"{path.absolute().as_uri()}?immutable=1"
        return
    with scratch_folder() as folder:
        # The journals go first: replaying one mends a database that was copied in mid-checkpoint.
        for file in pending:
            with suppress(FileNotFoundError):
                shutil.copyfile(file, folder / file.name)
        shutil.copyfile(path, folder / path.name)
        with closing(sqlite3.connect(folder / path.name)) as recovering:
            recovering.execute("SELECT count(*) FROM sqlite_master").fetchall()
        yield f"{(folder / path.name).as_uri()}?immutable=1"


def read_schema(database: sqlite3.Connection, schema: str) -> Schema:
    """Without the statistics of ANALYZE, and the indexes that SQLite makes by itself."""
    items: Schema = {}
    listing = f"SELECT type, name, sql FROM {schema}.sqlite_master WHERE sql IS NOT NULL ORDER BY rowid"
    for kind, name, sql in database.execute(listing).fetchall():
        if not name.startswith("sqlite_stat"):
            items[kind, name] = SchemaItem(sql, is_virtual(sql), is_internal=name == SEQUENCES)
    for (_, name), item in items.items():
        for suffix in _storage_suffixes(item):
            if storage := items.get(("table", f"{name}_{suffix}")):
                storage.owner = name
                storage.is_internal = True
    for pragma in PRAGMAS:
        if value := database.execute(f"PRAGMA {schema}.{pragma}").fetchone()[0]:
            items["pragma", pragma] = SchemaItem(f"PRAGMA {pragma} = {value}")
    return items


def is_virtual(sql: str) -> bool:
    return sql.upper().startswith("CREATE VIRTUAL TABLE")


def _storage_suffixes(item: SchemaItem) -> tuple[str, ...]:
    """The tables of any other module are compared as they are, which can fail a trial but never pass one."""
    if not item.is_virtual:
        return ()
    if re.search(r"\busing\s+(rtree|geopoly)", item.sql, re.IGNORECASE):
        return _RTREE_TABLES
    if not re.search(r"\busing\s+fts\d", item.sql, re.IGNORECASE):
        return ()
    if re.search(r"""\bcontent\s*=\s*(''|"")""", item.sql, re.IGNORECASE):
        return ()  # It keeps no text, so only its index shows what was written.
    if has_external_content(item):
        return _FTS_TABLES
    return (*_FTS_TABLES, "content")


def has_external_content(item: SchemaItem) -> bool:
    """Whether a virtual table only shows the rows of another table."""
    return re.search(r"\bcontent\s*=", item.sql, re.IGNORECASE) is not None


def read_table(database: sqlite3.Connection, schema: str, name: str) -> Table:
    columns = []
    generated = []
    key = {}
    loosely_typed = []
    defaults = {}
    listing = database.execute(f"PRAGMA {schema}.table_xinfo({quoted(name)})").fetchall()
    for _, column, declared, _, default, key_position, hidden in listing:
        if hidden:
            generated.append(column)
            continue
        columns.append(column)
        if key_position:
            key[key_position] = column
        if not re.search("INT|CHAR|CLOB|TEXT|REAL|FLOA|DOUB", declared.upper()) or "BLOB" in declared.upper():
            loosely_typed.append(column)
        if default and _LITERAL.fullmatch(default):
            defaults[column] = default
    rowid = _rowid_name(database, f"{schema}.{quoted(name)}", [*columns, *generated])
    in_order = [key[position] for position in sorted(key)]
    return Table(schema, name, columns, generated, in_order, rowid, loosely_typed, defaults)


def _rowid_name(database: sqlite3.Connection, source: str, columns: list[str]) -> str | None:
    taken = {column.lower() for column in columns}
    free = [name for name in _ROWID_NAMES if name not in taken]
    if not free:
        return None
    try:
        database.execute(f"SELECT {free[0]} FROM {source} NOT INDEXED LIMIT 0")
    except sqlite3.OperationalError:
        return None
    return free[0]

"""The judge's readable replies, keyed by its full input. Deleting the file loses only money."""

import sqlite3
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from workbench.files.text import encode


class JudgeReply(NamedTuple):
    text: str
    served_model: str


class ReplyCache:
    """A SQLite file that is opened at first use. A fault in it counts as a miss."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "judge-cache.sqlite"

    @cached_property
    def _database(self) -> sqlite3.Connection:
        database = sqlite3.connect(self._path, isolation_level=None, timeout=5)
        database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            "CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply BLOB, model BLOB)"
        )
        return database

    def get(self, key: str) -> JudgeReply | None:
        with suppress(sqlite3.Error):
            row = self._database.execute("SELECT reply, model FROM replies WHERE key = ?", (key,)).fetchone()
            if row:
                text, model = row
                return JudgeReply(text.decode(), model.decode())
        return None

    def put(self, key: str, reply: JudgeReply) -> None:
        with suppress(sqlite3.Error):
            row = (key, encode(reply.text), encode(reply.served_model))
            self._database.execute("INSERT OR REPLACE INTO replies VALUES (?, ?, ?)", row)

    def close(self) -> None:
        if "_database" in self.__dict__:
            self._database.close()

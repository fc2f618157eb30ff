"""How a background run tells the process that started it its id, and why it failed.

The channel is a nameless file that both hold open. Unlike a pipe, it never blocks the run, and it does not
break when the starter quits. Each line is a JSON object with one field of `News`.
"""

import json
import os
from contextlib import suppress
from dataclasses import dataclass

_descriptor: int | None = None
"""Set only in the process of a background run."""


@dataclass(frozen=True)
class News:
    run_id: str | None = None
    failure: str | None = None


def read_news(descriptor: int) -> News:
    """All that has been sent so far."""
    # The two processes share the file's position, so reading must not move it.
    content = os.pread(descriptor, os.fstat(descriptor).st_size, 0)
    whole_lines = content.split(b"\n")[:-1]
    fields: dict[str, str] = {}
    for line in whole_lines:
        fields.update(json.loads(line))
    return News(**fields)


def send_to(descriptor: int) -> None:
    """Make this process a background run. No process that it starts inherits the channel."""
    global _descriptor
    os.set_inheritable(descriptor, False)
    _descriptor = descriptor


def send_run_id(run_id: str) -> None:
    _send({"run_id": run_id})


def send_failure(message: str) -> None:
    _send({"failure": message})


def _send(fields: dict[str, str]) -> None:
    if _descriptor is not None:
        with suppress(OSError):  # A full temporary folder must not stop the run.
            os.write(_descriptor, json.dumps(fields).encode() + b"\n")

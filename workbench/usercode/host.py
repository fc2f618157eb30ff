"""The program that holds one user function: a JSON line in for each call, a JSON line out.

It runs as a script, perhaps under another interpreter, and so imports nothing of the workbench.
"""

from __future__ import annotations

import importlib.util
import json
import os
import signal
import sys
import threading
import traceback
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any


class Host:
    def __init__(self) -> None:
        # Take the real streams, so that the function's own print and input cannot touch them.
        self.requests = os.fdopen(os.dup(0), "rb")
        self._replies = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._lock = threading.Lock()
        self._loop: Any = None

    def send(self, **reply: Any) -> None:
        line = json.dumps(reply, default=_plain).encode() + b"\n"
        with self._lock:
            self._replies.write(line)
            self._replies.flush()

    def call(self, function: Callable[..., Any], request: dict[str, Any]) -> None:
        try:
            if request.get("ping"):
                value = self._finish(_nothing()) if self._loop else None
            else:
                value = function(
                    *request["arguments"], **request["keywords"] | _named(function, request["offered"])
                )
            self.send(id=request["id"], value=self._finish(value) if isinstance(value, Awaitable) else value)
        except BaseException as error:
            traceback.print_exc()
            self.send(id=request["id"], error=describe(error))

    def _finish(self, awaitable: Awaitable[Any]) -> Any:
        """All calls share one event loop, as async clients made at import expect."""
        import asyncio

        async def guarded() -> tuple[Any, BaseException | None]:
            try:
                return await awaitable, None
            except BaseException as error:  # SystemExit would end the loop for every call
                return None, error

        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=self._loop.run_forever, daemon=True).start()
        value, error = asyncio.run_coroutine_threadsafe(guarded(), self._loop).result()
        if error:
            raise error
        return value


def _named(function: Callable[..., Any], offered: dict[str, Any]) -> dict[str, Any]:
    if not offered:
        return {}
    from inspect import signature

    return {name: value for name, value in offered.items() if name in signature(function).parameters}


async def _nothing() -> None:
    return None


def _plain(value: Any) -> Any:
    """Pydantic models and numpy scalars are common results."""
    for method in ("model_dump", "tolist", "isoformat"):
        if hasattr(value, method):
            return getattr(value, method)()
    raise TypeError(f"it returned a {type(value).__name__}, which is no JSON value")


def describe(error: BaseException) -> str:
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename != __file__ and f.line]
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"


def load(file: Path, name: str) -> Callable[..., Any]:
    sys.path[:1] = [str(file.parent), str(Path.cwd())]
    module_name = f"user_{file.stem}" if file.stem in sys.modules else file.stem
    spec = importlib.util.spec_from_file_location(module_name, file)
    assert spec is not None and spec.loader is not None
    module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    function: Callable[..., Any] | None = getattr(module, name, None)
    if not callable(function):
        raise LookupError(f"it defines no function '{name}'")
    return function


def main() -> None:
    host = Host()
    try:
        function = load(Path(sys.argv[1]), sys.argv[2])
    except BaseException as error:
        traceback.print_exc()
        host.send(id=0, error=describe(error))
        os._exit(1)
    try:
        host.send(id=0, value=None)
        for line in host.requests:
            threading.Thread(target=host.call, args=(function, json.loads(line)), daemon=True).start()
    finally:
        # The workbench has gone, perhaps killed: take along whatever the function started.
        os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    main()

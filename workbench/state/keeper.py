"""Calls a fixture's setup, snapshot and teardown in one process, so that they share their module's variables.

`usercode/host.py` loads `call` as it would a user's function. As a script, it runs one teardown, for a
workbench that was killed. It imports nothing of the workbench.
"""

import asyncio
import importlib.util
import inspect
import json
import os
import sys
import threading
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

_modules: dict[str, Any] = {}
_unsent: dict[int, Any] = {}
"""What setups returned that is no JSON. It still has to be torn down."""
_UNSENT = "workbench: no JSON"
_loading = threading.Lock()
_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


def call(step: str, file: str, name: str, context: dict[str, Any], state: list[Any]) -> Any:
    """`state` is empty for a setup, and else holds its result. The steps `load` and `alive` call nothing."""
    if step == "alive":
        return os.getpid()
    function = _load(file, name)
    if step == "teardown" and isinstance(state[0], dict) and _UNSENT in state[0]:
        state = [_unsent.pop(state[0][_UNSENT])]
    arguments, keywords = _bind(function, context, state)
    if step == "load":
        return os.getpid()
    value = function(*arguments, **keywords)
    if isinstance(value, Awaitable):
        return _answer_later(step, value)
    return _answer(step, value)


async def _answer_later(step: str, value: Awaitable[Any]) -> dict[str, Any]:
    return _answer(step, await value)


def _answer(step: str, value: Any) -> dict[str, Any]:
    if step == "teardown":
        return {}
    try:
        return {"process": os.getpid(), "json": json.dumps(value, default=_plain)}
    except (TypeError, ValueError) as error:
        if step != "setup":
            raise
        _unsent[id(value)] = value
        return {"process": os.getpid(), "json": json.dumps({_UNSENT: id(value)}), "problem": str(error)}


def _plain(value: Any) -> Any:
    """What databases and file systems commonly give."""
    if isinstance(value, os.PathLike) or type(value).__name__ in ("Decimal", "UUID"):
        return str(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    for method in ("model_dump", "tolist", "isoformat"):
        if hasattr(value, method):
            return getattr(value, method)()
    if hasattr(value, "__dataclass_fields__"):
        return {name: getattr(value, name) for name in value.__dataclass_fields__}
    raise TypeError(f"it returned a {type(value).__name__}, which is no JSON value")


def _bind(
    function: Callable[..., Any], context: dict[str, Any], state: list[Any]
) -> tuple[list[Any], dict[str, Any]]:
    """A parameter gets what it names. The first other one gets the state, or in a setup the context."""
    named = {**context, "context": context}
    unnamed = list(state or [context])
    arguments = []
    keywords = {}
    for parameter in inspect.signature(function).parameters.values():
        has_default = parameter.default is not parameter.empty
        if parameter.kind is parameter.VAR_KEYWORD:
            continue
        if parameter.kind is parameter.VAR_POSITIONAL:
            arguments += unnamed
            unnamed = []
            continue
        if parameter.name in context:
            value = context[parameter.name]
        elif unnamed and parameter.kind in _POSITIONAL and (state or not has_default):
            value = unnamed.pop()
        elif parameter.name in named:
            value = named[parameter.name]
        elif has_default:
            value = parameter.default
        else:
            raise TypeError(f"nothing can be given for its parameter '{parameter.name}'")
        if parameter.kind in _POSITIONAL:
            arguments.append(value)
        else:
            keywords[parameter.name] = value
    return arguments, keywords


def _load(file: str, name: str) -> Callable[..., Any]:
    with _loading:
        if file not in _modules:
            _modules[file] = _import(Path(file))
    function: Callable[..., Any] | None = getattr(_modules[file], name, None)
    if not callable(function):
        raise LookupError(f"it defines no function '{name}'")
    return function


def _import(file: Path) -> Any:
    # This folder's modules must not take the place of the user's.
    others = [place for place in sys.path if place != str(Path(__file__).parent)]
    sys.path[:] = [str(file.parent), str(Path.cwd()), *others]
    module_name = file.stem
    if module_name in sys.modules:
        if getattr(sys.modules[module_name], "__file__", None) == str(file):
            return sys.modules[module_name]
        module_name = f"user_{module_name}"
    spec = importlib.util.spec_from_file_location(module_name, file)
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    sys.modules[module_name] = module
    spec.loader.exec_module(module)
    return module


if __name__ == "__main__":
    outcome = call(*json.load(sys.stdin))
    if inspect.iscoroutine(outcome):
        asyncio.run(outcome)

"""What a suite says of its MCP servers, read without starting any."""

import os

from workbench.errors import WorkbenchError
from workbench.workspace.command_line import CommandLine, is_script
from workbench.workspace.root import SUITE_FILE
from workbench.workspace.suite import Suite


def server_place(suite: Suite, name: str) -> str:
    return f"{suite.folder / SUITE_FILE}, mcp.{name}"


def server_command(suite: Suite, name: str) -> CommandLine | None:
    """None for a server at a url."""
    words = suite.settings.mcp[name].command
    if words is None:
        return None
    return CommandLine(
        written=tuple(words),
        cwd=_start_folder(suite, words),
        workspace=suite.root,
        suite=suite.folder,
        place=server_place(suite, name),
    )


def _start_folder(suite: Suite, words: list[str]) -> str:
    """As with the suite's functions: beside it, or else in the workspace's root if the script is there."""
    program, *arguments = words
    named = [word for word in arguments if is_script(word)]
    if "-m" in arguments[:-1]:
        package = arguments[arguments.index("-m") + 1].partition(".")[0]
        named += [package, f"{package}.py"]
    if "/" in program:
        named.append(program)
    for word in named:
        if os.path.exists(suite.folder / word):  # noqa: PTH110 - a word may be too long for a path
            break
        if os.path.exists(suite.root / word):  # noqa: PTH110
            return "{workspace}"
    return "{suite}"


def server_secrets(suite: Suite) -> list[str]:
    """The values of the keys that its servers name."""
    variables = [server.api_key_env for server in suite.settings.mcp.values()]
    return [os.environ.get(variable, "").strip() for variable in variables if variable]


def server_key(suite: Suite, name: str) -> str | None:
    variable = suite.settings.mcp[name].api_key_env
    if variable is None:
        return None
    key = os.environ.get(variable, "").strip()
    if not (key and key.isascii() and key.isprintable()):
        raise WorkbenchError(
            f"{server_place(suite, name)}.api_key_env: the environment variable {variable} holds no key. "
            "Export the key."
        )
    return key

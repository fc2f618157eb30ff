"""The tools that a suite declares. A failure goes back to the model as text, as in production."""

import asyncio
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from workbench.errors import WorkbenchError, listed, suggest
from workbench.files.documents import parse_toml
from workbench.files.sqlite import query_in_thread
from workbench.files.text import read_text
from workbench.providers.base import ProviderError, ToolSpec
from workbench.records.suite import Tool
from workbench.records.trace import ToolCall, as_text
from workbench.trial.conversation import Conversation
from workbench.usercode.function import BlameUnclear, FunctionFailed, UserFunction, UserFunctions
from workbench.workspace.fixtures import Fixtures
from workbench.workspace.root import SUITE_FILE, Workspace
from workbench.workspace.suite import Suite

SQL_ROWS = 200
_SQL_PARAMETERS = {"type": "object", "properties": {"sql": {"type": "string"}}, "required": ["sql"]}
_NO_PARAMETERS = {"type": "object", "properties": {}}


class Toolbox:
    def __init__(
        self, suite: Suite, names: Sequence[str] | None, fixtures: Fixtures, functions: UserFunctions
    ) -> None:
        self._tools = {
            name: tool for name, tool in suite.settings.tools.items() if names is None or name in names
        }
        self._fixtures = fixtures
        self._functions: dict[str, UserFunction] = {
            name: functions.get(tool.python, suite.entry_folder(tool.python))
            for name, tool in self._tools.items()
            if tool.python
        }
        self.specs = [
            ToolSpec(
                name, tool.description, tool.parameters or (_SQL_PARAMETERS if tool.sql else _NO_PARAMETERS)
            )
            for name, tool in self._tools.items()
        ]

    async def start(self) -> None:
        await asyncio.gather(*(function.start() for function in self._functions.values()))

    async def run(self, call: ToolCall, conversation: Conversation) -> str:
        if call.name not in self._tools:
            return f"Error: there is no tool '{call.name}'. {suggest(call.name, self._tools)}"
        if (arguments := call.parsed()) is None:
            return "Error: the arguments are not a valid JSON object."
        tool = self._tools[call.name]
        try:
            if tool.python:
                context = {key: value for key, value in conversation.request().items() if key != "messages"}
                function = self._functions[call.name]
                return as_text(
                    await function.call(
                        conversation.deadline,
                        keywords=arguments,
                        offered={"context": context},
                        repeatable=False,  # It may have had its effect already.
                    )
                )
            return (
                await self._query(call.name, tool, arguments, conversation)
                if tool.sql
                else _canned(tool, arguments)
            )
        except BlameUnclear as error:
            raise ProviderError(f"the tool {call.name}: {error}") from None
        except (FunctionFailed, sqlite3.Error, UnicodeError) as error:
            return f"Error: {error}"

    async def _query(
        self, name: str, tool: Tool, arguments: dict[str, Any], conversation: Conversation
    ) -> str:
        names = [tool.sql] if isinstance(tool.sql, str) else list(conversation.fixtures)
        paths = [path for each in names if (path := self._fixtures[each].path)]
        if len(paths) != 1:
            raise ProviderError(
                f'the tool {name} needs one database. Give the scenario one, or set sql = "fixture"'
            )
        sql = arguments.get("sql", next(iter(arguments.values()), ""))
        async with conversation.deadline.enforced():
            columns, rows = await query_in_thread(paths[0], as_text(sql), SQL_ROWS + 1)
        return as_text(
            {"columns": columns, "rows": rows[:SQL_ROWS]} | ({"truncated": True} if rows[SQL_ROWS:] else {})
        )


def check_tool_names(workspace: Workspace, agent: str, suite: Suite) -> list[str]:
    """Notes on a model agent's `tools` that this suite lacks. Raises WorkbenchError if every suite does.

    Other kinds of agent bring their own tools, which no suite need declare.
    """
    config = workspace.agent(agent)
    lacking = [name for name in config.tools or () if name not in suite.settings.tools]
    if config.kind != "model" or not lacking:
        return []
    declared = _tools_of_all_suites(workspace)
    for name in lacking:
        if name not in declared:
            raise WorkbenchError(
                f"{workspace.config_path}, agents.{agent}.tools: no suite has a [tools.{name}]. "
                f"{suggest(name, declared)}"
            )
    return [f"The agent ran without these of its tools, which only other suites have: {listed(lacking)}."]


def _tools_of_all_suites(workspace: Workspace) -> set[str]:
    names: set[str] = set()
    for suite in workspace.suite_names():
        path = workspace.suite_folder(suite) / SUITE_FILE
        with suppress(WorkbenchError):  # Another suite's mistake does not stop this one.
            tools = parse_toml(read_text(path), path).get("tools")
            if isinstance(tools, dict):
                names.update(tools)
    return names


def _canned(tool: Tool, arguments: dict[str, Any]) -> str:
    for canned in tool.results:
        if all(arguments.get(key) == value for key, value in canned.when.items()):
            return as_text(canned.result)
    return "Error: there is no result for these arguments."

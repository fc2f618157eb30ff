"""What a trial of a recorded agent has to itself: a channel, and for a python agent a process."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from workbench.relay.channel import Channel
from workbench.trial.agents.base import Agent, AgentContext
from workbench.trial.agents.python import PythonAgent
from workbench.usercode.function import UserFunction


@dataclass(frozen=True)
class Seat:
    """An agent, and the channel on which only its calls arrive."""

    agent: Agent
    channel: Channel


class Seats(Protocol):
    async def take(self) -> Seat:
        """Its channel has no calls yet."""

    async def give_back(self, seat: Seat, *, ended_well: bool) -> None:
        """Take the channel's calls before the next await, since another trial may then have the seat."""


class FreshChannels:
    """For an agent that learns its addresses anew in each turn, from its environment or the request."""

    def __init__(self, agent: Agent, open_channel: Callable[[], Channel]) -> None:
        self._agent = agent
        self._open_channel = open_channel

    async def take(self) -> Seat:
        return Seat(self._agent, self._open_channel())

    async def give_back(self, seat: Seat, *, ended_well: bool) -> None:
        seat.channel.close()


class ProcessPool:
    """Clients read their address at import, so each process keeps one channel, and serves one trial at once.

    It grows to as many processes as there are trials at a time.
    """

    def __init__(self, context: AgentContext, open_channel: Callable[[], Channel]) -> None:
        self._context = context
        self._open_channel = open_channel
        self._functions: dict[Seat, UserFunction] = {}
        self._idle: list[Seat] = []

    async def start(self) -> None:
        """Raises WorkbenchError if the agent cannot be imported."""
        self._idle.append(await self._new_seat())

    async def take(self) -> Seat:
        while self._idle:
            seat = self._idle.pop()
            # One that called a model between trials may do so again.
            if self._functions[seat].is_running and not seat.channel.calls:
                return seat
            await self._end(seat)
        return await self._new_seat()

    async def give_back(self, seat: Seat, *, ended_well: bool) -> None:
        # After a crash, the agent's other tasks may still be on their way to a call.
        is_at_rest = ended_well and await self._functions[seat].is_at_rest()
        if is_at_rest and all(call.ended is not None for call in seat.channel.calls):
            self._idle.append(seat)
        else:
            await self._end(seat)

    async def close(self) -> None:
        await asyncio.gather(*(self._end(seat) for seat in list(self._functions)))

    async def _new_seat(self) -> Seat:
        context = self._context
        channel = self._open_channel()
        function = context.functions.unshared(
            context.config.entry or "", context.workspace.root, context.config.python, channel.variables
        )
        seat = Seat(PythonAgent(context.name, function), channel)
        self._functions[seat] = function
        await function.start()
        channel.take_calls()  # Those made at import belong to no trial.
        return seat

    async def _end(self, seat: Seat) -> None:
        seat.channel.close()
        await self._functions[seat].close()
        self._functions.pop(seat, None)

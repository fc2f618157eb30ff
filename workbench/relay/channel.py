"""One agent's addresses at the relay, and the calls that came to them."""

import asyncio
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from workbench.relay.calls import Outage, RecordedCall
from workbench.relay.passage import Passage
from workbench.relay.recording import Recording
from workbench.relay.routes import Route
from workbench.relay.variables import variables_for

# By then a request is on its way, and the time that reading it takes is spent waiting for the model anyway.
_READ_AFTER_SECONDS = 0.05


class Channel:
    """Use it only on the relay's event loop."""

    def __init__(self, origin: str, routes: list[Route], on_close: Callable[["Channel"], None]) -> None:
        self.routes = {secrets.token_hex(16): route for route in routes}
        self.base_urls = {route.name: f"{origin}/{secret}" for secret, route in self.routes.items()}
        self.variables = variables_for({route.name: route.config for route in routes}, self.base_urls)
        self.stray_calls = 0
        """Model calls that came to an address of no running trial while this channel was open."""
        self._on_close = on_close
        self._calls: list[RecordedCall] = []
        self._outages: dict[tuple[str, str], Outage] = {}
        self._running: dict[Passage, Recording] = {}
        self._handlers: dict[Passage, asyncio.Task[object]] = {}

    @property
    def calls(self) -> list[RecordedCall]:
        """In the order of their requests. Asking is what brings a running call's record up to date."""
        for recording in self._running.values():
            recording.catch_up()
        return self._calls

    @property
    def outages(self) -> list[Outage]:
        """Of the endpoints that are not recorded, each whose latest request met an outage."""
        return list(self._outages.values())

    def take_calls(self) -> list[RecordedCall]:
        """Starts afresh, for the next trial. That empties `outages` too."""
        taken = self.calls
        self._calls = []
        self._outages = {}
        return taken

    def close(self) -> None:
        """Later requests get 404, and those in flight are cut off."""
        self._on_close(self)
        for passage, handler in self._handlers.items():
            passage.end()
            handler.cancel()
        for recording in self._running.values():
            recording.catch_up()

    @contextmanager
    def watching(self, route: Route, path: str, api: str | None) -> Iterator[Passage]:
        """Around the forwarding of one request. `api` is None for one that is not recorded."""
        passage = Passage(route, is_recorded=api is not None)
        outages = self._outages  # A late failure belongs to the trial that asked.
        handler = asyncio.current_task()
        assert handler
        self._handlers[passage] = handler
        if api:
            self._running[passage] = Recording(passage, api)
            self._calls.append(self._running[passage].record)
            handler.get_loop().call_later(_READ_AFTER_SECONDS, self._running[passage].read_request)
        try:
            yield passage
        finally:
            passage.end()
            del self._handlers[passage]
            if api:
                self._running.pop(passage).catch_up()
            elif failure := passage.outage():
                outages[route.name, path] = Outage(route.name, path, failure, passage.ended or passage.sent)
            elif passage.is_answered:
                outages.pop((route.name, path), None)

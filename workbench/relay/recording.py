"""One request and its reply as they pass, and the record that is read from them."""

import json
from contextlib import suppress
from dataclasses import replace

from workbench.errors import clipped
from workbench.providers.base import CallProgress, Completion, ProviderError
from workbench.providers.http_reply import HttpReply
from workbench.providers.reading import Unfinished, WrongFormat, note_progress, read_reply
from workbench.providers.registry import WIRES
from workbench.records.trace import Message, as_text
from workbench.records.trial import Call
from workbench.relay.calls import RecordedCall
from workbench.relay.passage import Passage


class Recording:
    """Fills in a RecordedCall. A reply is not read until it has passed, or somebody asks."""

    def __init__(self, passage: Passage, api: str) -> None:
        self._passage = passage
        self._api = api
        self._wire = WIRES[api]
        self._request_problem = ""
        self.record = RecordedCall(passage.route.name, held_seconds=passage.held_seconds)

    def catch_up(self) -> None:
        """Brings the record up to all that has arrived. It raises nothing, whatever that is."""
        record = self.record
        self.read_request()
        record.failure = None
        record.unreadable = ""
        record.silent_since = self._passage.sent
        record.ended = self._passage.ended
        try:
            self._read_reply()
        except Exception as error:
            record.unreadable = f"its reply cannot be read ({_described(error)})"
        if not record.failure:
            record.unreadable = self._request_problem or record.unreadable

    def read_request(self) -> None:
        body = self._passage.request
        if not body.chunks:
            return  # It has not all come, or has been read.
        try:
            sent = json.loads(body.decoded().text)
            self.record.asked_model = as_text(sent.get("model")) or None
            asked = self._wire.read_request(sent)
        except Exception as error:
            self._request_problem = f"its request is not in the {self._api} format ({_described(error)})"
            return
        finally:
            body.chunks.clear()
        for message in asked.messages:
            message.opaque = None
        self.record.asked = asked.messages
        self.record.tools = asked.tools
        self.record.continues = asked.continues

    def _read_reply(self) -> None:
        passage = self._passage
        received = passage.received()
        if 300 <= received.status < 400:
            self.record.unreadable = (
                f"{passage.route.place} redirected it (HTTP {received.status}), and so past the relay. "
                "Set base_url to the address that answers"
            )
        try:
            self._note_whole(read_reply(self._wire, received), received)
        except ProviderError as error:
            self._note_part(received)
            self._note_why(error, received)

    def _note_whole(self, completion: Completion, received: HttpReply) -> None:
        record = self.record
        record.call = completion.call
        record.served_model = completion.served_model
        record.response_id = completion.response_id
        record.ended = received.started + received.seconds
        record.silent_since = record.ended
        self._note_said(completion.message)

    def _note_part(self, received: HttpReply) -> None:
        if received.broke_off:
            # The connection may have broken after the reply's end, which was then used and paid for.
            with suppress(ProviderError):
                self._note_whole(read_reply(self._wire, replace(received, broke_off="")), received)
                return
        progress = CallProgress()
        note_progress(self._wire, received, progress)
        self.record.silent_since = progress.silent_since
        self.record.call = Call(first_token_seconds=progress.first_token_seconds)
        if self._passage.ended is not None:
            self.record.call.seconds = round(max(0.0, self._passage.ended - received.started), 4)
        if progress.first_token_seconds is not None or progress.said.tool_calls:
            self._note_said(progress.said)

    def _note_said(self, said: Message) -> None:
        reply, *results = self._wire.read_turn(said)
        reply.opaque = None
        self.record.reply = reply
        self.record.host_results = results

    def _note_why(self, error: ProviderError, received: HttpReply) -> None:
        passage = self._passage
        record = self.record
        is_stream_error = received.events is not None and not isinstance(error, Unfinished | WrongFormat)
        if passage.is_answered or is_stream_error or received.status >= 400:
            record.ended = passage.ended or received.started + received.seconds
            if isinstance(error, WrongFormat):
                record.unreadable = f"its reply is not in the {self._api} format: {error}"
            else:
                record.failure = passage.route.blamed(error)
        elif passage.ended is not None:
            record.abandoned = True
            record.failure = passage.failure_by_silence(record.silent_since)


def _described(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"it lacks {error}"
    return clipped(str(error))

"""Finding each tool call's result.

A call is known from the reply that made it, so it is never counted twice. Its result shows only in later
requests, beside an echo of the call. Those repeat the whole history, and may trim it or change its ids.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from workbench.records.trace import Message, ToolCall

_RECENT_MESSAGES = 8


@dataclass(frozen=True)
class Place:
    """Digests of the conversation that led up to a call, for telling identical calls apart."""

    whole: int
    task: int
    prompt: int
    recent: tuple[int, ...]
    """The latest message first."""

    def likeness(self, other: "Place") -> tuple[bool, bool, bool, int]:
        shared = 0
        for mine, theirs in zip(self.recent, other.recent, strict=False):
            if mine != theirs:
                break
            shared += 1
        return self.whole == other.whole, self.task == other.task, self.prompt == other.prompt, shared


@dataclass(eq=False)
class Entry:
    """One tool call, and its result once that has been seen."""

    call: ToolCall
    place: Place
    forms: set[str]
    """Its name and arguments, as the model wrote them and as the agent sent them back."""
    result: str | None = None
    echoed_id: str | None = None


@dataclass
class Echo:
    """A result in a request, with the call that it answers if the request still has that."""

    result: Message
    call: ToolCall | None
    place: Place
    at: int
    is_latest: bool
    """The model has not spoken since, so this may be the result's first showing."""
    form: str = field(init=False, default="")

    def __post_init__(self) -> None:
        if self.call:
            self.form = self.call.canonical()

    @property
    def id(self) -> str:
        return self.result.tool_call_id or ""


class Ledger:
    """The tool calls of one trial."""

    def __init__(self) -> None:
        self._entries: list[Entry] = []
        self._ids: Counter[str] = Counter()

    def add(self, calls: Sequence[ToolCall], asked: Sequence[Message]) -> list[Entry]:
        """The calls of one reply, and the conversation that it replied to."""
        if not calls:
            return []
        place = _places(asked)[-1]
        entries = [Entry(call, place, {call.canonical()}) for call in calls]
        self._entries += entries
        self._ids.update(call.id for call in calls)
        return entries

    def read(self, asked: Sequence[Message], turn_at: int) -> tuple[list[Entry], list[Entry]]:
        """Takes the results in a request, whose user's turn is at `turn_at`.

        Returns the calls that got their result, and those that no recorded reply had made. Before the turn,
        an unknown call is an example in the prompt or a memory, and so no work of this trial.
        """
        answered = []
        unknown = []
        taken: set[Entry] = set()
        waiting = {form for entry in self._entries if entry.result is None for form in entry.forms}
        # From the end, since trimming takes the oldest away.
        for echo in reversed(_echoes(asked)):
            if not echo.is_latest and echo.form not in waiting:
                continue
            entry = self._match(echo, taken)
            if entry is None:
                if echo.at > turn_at and self._is_new(echo):
                    unknown.append(echo)
                continue
            taken.add(entry)
            if entry.result is None:
                _settle(entry, echo)
                answered.append(entry)
        return answered, [self._add_echo(echo, asked) for echo in reversed(unknown)]

    def _match(self, echo: Echo, taken: set[Entry]) -> Entry | None:
        free = [entry for entry in self._entries if entry not in taken]
        candidates = [entry for entry in free if echo.form in entry.forms]
        if echo.id and echo.is_latest:
            # The agent may have rewritten the arguments, or trimmed the call away.
            by_id = [entry for entry in free if entry.call.id == echo.id and entry not in candidates]
            if not candidates or self._ids[echo.id] == 1:
                candidates += [entry for entry in by_id if _could_be(entry, echo)]
        if not candidates and echo.is_latest and echo.call:
            candidates = [each for each in free if each.result is None and each.call.name == echo.call.name]
        if not candidates:
            return None
        return max(reversed(candidates), key=lambda entry: self._fit(entry, echo))

    def _fit(self, entry: Entry, echo: Echo) -> tuple[object, ...]:
        """The evidence that an echo is of this call, the strongest first."""
        is_waiting = entry.result is None
        has_its_id = bool(echo.id) and entry.call.id == echo.id
        return (
            has_its_id and self._ids[echo.id] == 1 and (is_waiting or entry.result == echo.result.content),
            is_waiting or entry.result == echo.result.content,
            is_waiting or entry.echoed_id == echo.id,
            entry.place.likeness(echo.place),
            has_its_id,
            is_waiting == echo.is_latest,
        )

    def _is_new(self, echo: Echo) -> bool:
        if echo.call is None or not echo.is_latest:
            return False
        return not echo.id or all(echo.id not in (each.call.id, each.echoed_id) for each in self._entries)

    def _add_echo(self, echo: Echo, asked: Sequence[Message]) -> Entry:
        assert echo.call
        (entry,) = self.add([echo.call], asked[: echo.at])
        _settle(entry, echo)
        return entry

    def add_returned(self, returned: Sequence[Message], of_turn: Sequence[Entry]) -> list[Entry]:
        """Of the calls in an agent's own account of a turn, those that no recorded model made."""
        calls = [call for message in returned for call in message.tool_calls]
        forms = {call.canonical() for call in calls}
        known = {form for entry in self._entries for form in entry.forms}
        # The agent may have rewritten the arguments of these.
        unmatched = Counter(entry.call.name for entry in of_turn if not entry.forms & forms)
        unknown = []
        for call in calls:
            if call.canonical() in known:
                continue
            if unmatched[call.name]:
                unmatched[call.name] -= 1
            else:
                unknown.append(call)
        results = {message.tool_call_id: message.content for message in returned if message.role == "tool"}
        entries = self.add(unknown, [])
        for entry in entries:
            entry.result = results.get(entry.call.id)
        return entries

    def add_history(self, history: Sequence[Message]) -> None:
        """So that a result in the scenario's history is never taken for that of a new, identical call."""
        for echo in _echoes(history):
            if echo.call:
                self._add_echo(echo, history)


def _could_be(entry: Entry, echo: Echo) -> bool:
    return echo.call is None or echo.call.name == entry.call.name


def _settle(entry: Entry, echo: Echo) -> None:
    entry.result = echo.result.content
    entry.echoed_id = echo.id
    if echo.form:
        entry.forms.add(echo.form)


def _echoes(asked: Sequence[Message]) -> list[Echo]:
    places = _places(asked)
    last_reply = max((at for at, message in enumerate(asked) if message.role == "assistant"), default=-1)
    open_calls: list[tuple[int, ToolCall]] = []
    echoes = []
    previous_role = ""
    for at, message in enumerate(asked):
        if message.role == "assistant":
            if previous_role != "assistant":
                open_calls = []
            open_calls += [(at, call) for call in message.tool_calls]
        elif message.role == "tool":
            made_at = at
            call = None
            if open_calls:
                made_at, call = open_calls.pop(_answered_by(message, [each for _, each in open_calls]))
            echoes.append(Echo(message, call, places[made_at], made_at, is_latest=at > last_reply))
        previous_role = message.role
    return echoes


def _answered_by(result: Message, calls: Sequence[ToolCall]) -> int:
    """By id, else by name, else in order."""
    for at, call in enumerate(calls):
        if call.id and call.id == result.tool_call_id and result.name in (None, call.name):
            return at
    for at, call in enumerate(calls):
        if call.id and call.id == result.tool_call_id:
            return at
    for at, call in enumerate(calls):
        if call.name == result.name:
            return at
    return 0


def _places(asked: Sequence[Message]) -> list[Place]:
    """The place before each message, and then the one after the last."""
    place = Place(0, 0, 0, ())
    places = [place]
    for message in asked:
        digest = hash((message.role, message.content, *(call.name for call in message.tool_calls)))
        whole = hash((place.whole, digest))
        if message.role == "system":
            place = Place(whole, place.task, place.prompt or digest, place.recent)
        else:
            task = place.task
            if message.role == "user" and not task:
                task = digest
            place = Place(whole, task, place.prompt, (digest, *place.recent)[:_RECENT_MESSAGES])
        places.append(place)
    return places

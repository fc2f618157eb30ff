"""Which failures are worth another try, and the bounded loop that tries."""

import json
import random
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

from workbench.errors import clipped, counted
from workbench.providers.base import AccessLost, ProviderError, Transient
from workbench.providers.stops import stop_named_in
from workbench.records.trace import as_text
from workbench.usercode.deadline import Deadline

Result = TypeVar("Result")
LONGEST_WAIT = 60.0
RETRY_HEADERS = ("x-should-retry", "retry-after-ms", "retry-after")
"""All the headers that `classify` reads."""
_NO_MONEY = (
    "insufficient_quota",
    "credit_balance_exhausted",
    "enforced_spend_limit_reached",
    "billing_hard_limit",
    "billing_error",
    "credit balance is too low",
    "spend limit",
    "specified api usage limits",
)
_BAD_KEY = ("invalid_api_key", "authentication_error", "api_key_invalid", "api key not valid")


def classify(status: int, body: Any, headers: Mapping[str, str]) -> ProviderError:
    """`status` is 200 for an error that came inside a successful response."""
    if status == 200:
        status = status_in(body) or status
    error = _error_in(body)
    if isinstance(error, dict):
        message = error.get("message", error)
        # Beside its error, a failed response repeats the prompt and the reply, which may say anything.
        said = json.dumps(error).lower()
    else:
        message = error
        said = json.dumps(body).lower()
    described = f"HTTP {status}: {clipped(as_text(message), 500)}"
    if stop := stop_named_in(said, status):
        return stop(described)
    if status == 402 or any(sign in said for sign in _NO_MONEY):
        return AccessLost(f"the quota is spent ({described}). Add credit or raise the limit")
    if _is_bad_key(status, said):
        # Not the body: providers echo part of the key in it.
        return AccessLost(f"the key was rejected (HTTP {status}). Check the variable that api_key_env names")
    if _is_worth_retrying(status, said, headers):
        return Transient(described, _asked_wait(headers))
    return ProviderError(described)


def _is_bad_key(status: int, said: str) -> bool:
    if status == 401 or any(sign in said for sign in _BAD_KEY):
        return True
    is_about_content = "flagged" in said or "moderation" in said
    return status == 403 and not is_about_content


def _is_worth_retrying(status: int, said: str, headers: Mapping[str, str]) -> bool:
    advice = headers.get("x-should-retry")
    if advice in ("true", "false"):
        return advice == "true"
    if status == 200:
        return "invalid_request" not in said
    return status in (408, 409, 429) or status >= 500


def status_in(body: Any) -> int | None:
    """The HTTP status that an error gives for itself."""
    error = _error_in(body)
    if isinstance(error, dict):
        for key in ("code", "status_code", "status"):
            if isinstance(status := error.get(key), int):
                return status
    return None


def _error_in(body: Any) -> Any:
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict):
        return body.get("error", body)
    return body


def _asked_wait(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return None


class RateCap:
    """Spaces requests evenly."""

    def __init__(self, per_minute: float | None = None) -> None:
        self._gap = 60 / per_minute if per_minute else 0.0
        self._next = 0.0

    def reserve(self) -> float:
        """Takes the next turn, and returns the seconds until it comes."""
        now = time.monotonic()
        start = max(now, self._next)
        self._next = start + self._gap
        return start - now

    async def wait(self, deadline: Deadline) -> None:
        if seconds := self.reserve():
            await deadline.wait(seconds)


async def with_retries(
    attempt: Callable[[], Awaitable[Result]], retries: int, cap: RateCap, deadline: Deadline
) -> Result:
    """Failed attempts and the waits between them are not the agent's time."""
    failures = 0
    while True:
        await cap.wait(deadline)
        used = deadline.used
        try:
            return await attempt()
        except Transient as error:
            deadline.excuse(deadline.used - used)
            failures += 1
            if failures > retries:
                raise ProviderError(f"{error} (after {counted(failures, 'attempt')})") from None
            await deadline.wait(_wait_after(error, failures))


def _wait_after(error: Transient, failures: int) -> float:
    """What the host asked for, or else a time that doubles. Jitter keeps trials from retrying in step."""
    seconds = 2.0 ** (failures - 2) * random.uniform(0.75, 1.25)
    if error.wait is not None and error.wait >= 0:
        seconds = error.wait
    return min(seconds * random.uniform(1, 1.1), LONGEST_WAIT)

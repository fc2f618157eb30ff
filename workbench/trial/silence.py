"""Whether a provider's silence was an outage."""

from workbench.trial.conversation import Conversation

_LEAST_SHARE_OF_TRIAL = 0.25
_LEAST_TIMES_USUAL_WAIT = 2
_LEAST_SECONDS_TO_GIVE_UP = 1.0


def silence_as_outage(silence: float, conversation: Conversation) -> str:
    """Why the deadline is the provider's doing; empty if it is the agent's. `silence` is in seconds.

    Most deadlines pass during some call, so being silent just then proves nothing. The silence must have
    taken a real part of the trial, and be out of line with the waits that the trial had met before.
    """
    limit = conversation.deadline.seconds
    if silence < _LEAST_SHARE_OF_TRIAL * limit:
        return ""
    if not _is_unusual(silence, conversation):
        return ""
    return f"it had been silent for {silence:.1f} s when the trial's {limit:g} s ran out"


def explains_giving_up(silence: float, conversation: Conversation) -> bool:
    """For a call on which the agent hung up. After a short silence, it merely had no more use for it."""
    return silence >= _LEAST_SECONDS_TO_GIVE_UP and _is_unusual(silence, conversation)


def _is_unusual(silence: float, conversation: Conversation) -> bool:
    waits = [call.first_token_seconds or call.seconds or 0.0 for call in conversation.calls]
    return silence >= _LEAST_TIMES_USUAL_WAIT * max(waits, default=0.0)

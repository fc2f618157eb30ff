"""Whether a trial that ran out of time while its provider was silent met an outage."""

from workbench.trial.conversation import Conversation

_LEAST_SHARE_OF_TRIAL = 0.25
_LEAST_TIMES_USUAL_WAIT = 2


def silence_as_outage(silence: float, conversation: Conversation) -> str:
    """Why the deadline is the provider's doing; empty if it is the agent's. `silence` is in seconds.

    Most deadlines pass during some call, so being silent just then proves nothing. The silence must have
    taken a real part of the trial, and be out of line with the waits that the trial had met before.
    """
    limit = conversation.deadline.seconds
    waits = [call.first_token_seconds or call.seconds or 0.0 for call in conversation.calls]
    if silence < _LEAST_SHARE_OF_TRIAL * limit:
        return ""
    if silence < _LEAST_TIMES_USUAL_WAIT * max(waits, default=0.0):
        return ""
    return f"it had been silent for {silence:.1f} s when the trial's {limit:g} s ran out"

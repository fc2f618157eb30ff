"""The columns of a score table, as the export writes them and the importer reads them."""

COUNTS = ("round_trips", "input_tokens", "output_tokens")
AMOUNTS = ("seconds", "tool_seconds", "cost")
MEASURES = COUNTS + AMOUNTS
"""Each is named after the field of a `Trial` that it holds."""

CHECK_CODE = "check_code"
TRIAL_DETAILS = "trial_details"
RUN_DETAILS = "run_details"
EXPORT_ONLY = (CHECK_CODE, TRIAL_DETAILS, RUN_DETAILS)

END_STATE = "end_state"
TOOL_CALLS_UNKNOWN = "tool_calls_unknown"
ABOUT_TRACE = (END_STATE, TOOL_CALLS_UNKNOWN)
"""Beside the messages, so only in JSONL. In a table that is no export, `end_state` is metadata."""

_ABOUT_RUN = ("run", "suite", "version", "model", "judge", "simulated")
_ABOUT_TRIAL = ("scenario", "trial", "score", "outcome", "cluster", "tags", "guardrail", "reason")
_FINGERPRINTS = ("input_fingerprint", "criteria_fingerprint")
_SHORT = _ABOUT_RUN + _ABOUT_TRIAL + MEASURES + _FINGERPRINTS
_LONG = ("input", "output", "error", "criteria", "calls", "messages", "metadata")

ROLES = _SHORT + _LONG
"""What --column can give another header."""

EXPORTED = {"csv": (*_SHORT, "criteria", *EXPORT_ONLY), "jsonl": ROLES + ABOUT_TRACE + EXPORT_ONLY}

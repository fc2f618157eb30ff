"""Two versions of a JSON file, compared by their keys."""

import json

from workbench.state.ignore import Ignore
from workbench.state.snapshots import has_ignored_key, snapshot_mismatches


def json_mismatches(wanted_text: str, found_text: str, ignore: Ignore) -> list[str] | None:
    """None leaves it to their text: one is no JSON, or they differ only in layout with no key ignored."""
    if not wanted_text.lstrip().startswith(("{", "[")):
        return None
    try:
        wanted = json.loads(wanted_text)
        found = json.loads(found_text)
        lines = snapshot_mismatches(wanted, found, ignore)
        if lines or has_ignored_key(wanted, ignore) or has_ignored_key(found, ignore):
            return lines
    except (ValueError, RecursionError):
        return None
    return None

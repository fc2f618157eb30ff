"""Stable digests. They are stored in runs and labels, so the recipe must never change."""

import hashlib
import json


def fingerprint(*parts: object) -> str:
    text = json.dumps(parts, sort_keys=True, separators=(",", ":"), default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]

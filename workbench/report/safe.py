"""The one door for outside text. What passes it can be neither markup nor an escape sequence."""

import re

from rich.text import Text

# Controls, line and paragraph separators, bidirectional overrides, surrogates and non-characters.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_LINE_CHARACTERS = 1000


def clean(text: str) -> str:
    """Keeps line ends and tabs; every other control becomes a visible sign."""
    return _UNSAFE.sub(
        lambda m: chr(0x2400 + ord(m[0])) if m[0] < " " else "\ufffd", text.replace("\r\n", "\n")
    )


def one_line(text: str, most: int = _LINE_CHARACTERS) -> str:
    return clean(text[:most]).replace("\n", " ").replace("\t", " ") + "…" * (len(text) > most)


def safe(text: str, style: str = "", *, lines: bool = False) -> Text:
    """On one line, and clipped, unless `lines` is set."""
    return Text(clean(text).expandtabs(4) if lines else one_line(text), style)

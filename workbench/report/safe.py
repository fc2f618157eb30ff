"""The one door for outside text. What passes it can be neither markup nor an escape sequence."""

import re

from rich.text import Text

# Controls, line and paragraph separators, bidirectional overrides, surrogates and non-characters.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_LINE_CHARACTERS = 1000
_CONTROL_PICTURES = 0x2400  # Unicode has a picture of each ASCII control, in order, from here.


def clean(text: str) -> str:
    """Keeps line ends and tabs; every other control becomes a visible sign."""
    return _UNSAFE.sub(_visible_sign, text.replace("\r\n", "\n"))


def one_line(text: str, most: int = _LINE_CHARACTERS) -> str:
    line = clean(text[:most]).replace("\n", " ").replace("\t", " ")
    if len(text) > most:
        return line + "…"
    return line


def safe(text: str, style: str = "", *, lines: bool = False) -> Text:
    """On one line, and clipped, unless `lines` is set."""
    if lines:
        return Text(clean(text).expandtabs(4), style)
    return Text(one_line(text), style)


def _visible_sign(match: re.Match[str]) -> str:
    character = match[0]
    if character < " ":
        return chr(_CONTROL_PICTURES + ord(character))
    return "\N{REPLACEMENT CHARACTER}"

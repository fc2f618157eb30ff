"""Bytes and SQLite values as text that JSON keeps, and in which a key can still be found."""

from urllib.parse import unquote_to_bytes

from workbench.errors import clipped
from workbench.records.state import Cell

Value = int | float | str | bytes | None
"""Text that is no UTF-8 has surrogate escapes."""
_ESCAPES = {code: f"%{code:02X}" for code in (*range(32), ord("%"))}
_ESCAPES |= {0xDC00 + code: f"%{code:02X}" for code in range(128, 256)}
_SHOWN_LENGTH = 80


def decode(raw: bytes) -> str:
    return raw.decode(errors="surrogateescape")


def escape(raw: bytes) -> str:
    return decode(raw).translate(_ESCAPES)


def unescape(text: str) -> bytes:
    return unquote_to_bytes(text)


def to_cell(value: Value) -> Cell:
    if value is None:
        return "NULL"
    if isinstance(value, bytes):
        return f"b'{escape(value)}'"
    if not isinstance(value, str):
        return repr(value)
    if is_utf8(value):
        return f"'{value}'"
    return f"t'{escape(value.encode(errors='surrogateescape'))}'"


def from_cell(cell: Cell) -> Value:
    if cell == "NULL":
        return None
    if cell.startswith("'"):
        return cell[1:-1]
    if cell.startswith("b'"):
        return unescape(cell[2:-1])
    if cell.startswith("t'"):
        return decode(unescape(cell[2:-1]))
    if cell.lstrip("-").isdigit():
        return int(cell)
    return float(cell)


def is_utf8(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def show_cell(cell: Cell, most: int = _SHOWN_LENGTH) -> str:
    return clipped(whole_cell(cell), most)


def whole_cell(cell: Cell) -> str:
    if cell.startswith("b'"):
        return repr(unescape(cell[2:-1]))  # Not in hexadecimal, which would hide a key from blanking.
    return one_line(cell)


def show_pair(first: str, second: str) -> tuple[str, str]:
    """Two long texts, each clipped so that the place where they part is in view."""
    same = 0
    while same < min(len(first), len(second)) and first[same] == second[same]:
        same += 1
    if same > _SHOWN_LENGTH * 3 // 4:
        first = "…" + first[same - _SHOWN_LENGTH // 2 :]
        second = "…" + second[same - _SHOWN_LENGTH // 2 :]
    return clipped(one_line(first), _SHOWN_LENGTH), clipped(one_line(second), _SHOWN_LENGTH)


def show_path(stored: str) -> str:
    return one_line(unescape(stored).decode(errors="backslashreplace"))


def one_line(text: str) -> str:
    return text.replace("\r", "\\r").replace("\n", "\\n")

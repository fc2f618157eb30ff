"""A dark and a light theme. Each also defines the sixteen colours that `report.styles` draws on."""

from rich.terminal_theme import TerminalTheme
from textual.color import Color
from textual.theme import Theme

DARK = Theme(
    name="workbench-dark",
    primary="#5fc3d8",
    secondary="#7aa2f7",
    accent="#5fc3d8",
    success="#7fcf8a",
    warning="#e5b567",
    error="#f2777a",
    foreground="#d7dce4",
    background="#14171c",
    surface="#1b1f27",
    panel="#242a35",
    variables={"edge": "#3a4352"},
)
LIGHT = Theme(
    name="workbench-light",
    primary="#0b7285",
    secondary="#2f5fc4",
    accent="#0b7285",
    success="#1f7a36",
    warning="#925f00",
    error="#c22f3a",
    foreground="#23272f",
    background="#fbfaf7",
    surface="#f1efe9",
    panel="#e4e2da",
    dark=False,
    variables={"edge": "#c3c0b6"},
)


def _terminal(theme: Theme, *, magenta: str, muted: str) -> TerminalTheme:
    background = _rgb(theme.background)
    foreground = _rgb(theme.foreground)
    # In ANSI order, after black: red, green, yellow, blue, magenta, cyan and white.
    codes = [
        theme.error,
        theme.success,
        theme.warning,
        theme.secondary,
        magenta,
        theme.primary,
        theme.foreground,
    ]
    colours = [_rgb(code) for code in codes]
    return TerminalTheme(
        background, foreground, normal=[background, *colours], bright=[_rgb(muted), *colours]
    )


def _rgb(code: str | None) -> tuple[int, int, int]:
    return Color.parse(code or "").rgb


DARK_COLOURS = _terminal(DARK, magenta="#c49bf0", muted="#8590a2")
LIGHT_COLOURS = _terminal(LIGHT, magenta="#8a3fc0", muted="#687080")

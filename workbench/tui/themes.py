"""A dark and a light theme. Each also defines the sixteen colours that the display layer names."""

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
    variables={"footer-background": "#242a35", "footer-key-foreground": "#5fc3d8"},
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
    variables={"footer-background": "#e4e2da", "footer-key-foreground": "#0b7285"},
)


def _terminal(theme: Theme, magenta: str, muted: str) -> TerminalTheme:
    hues = [
        theme.error,
        theme.success,
        theme.warning,
        theme.secondary,
        magenta,
        theme.primary,
        theme.foreground,
    ]
    background, grey, *colours = (Color.parse(code or "").rgb for code in (theme.background, muted, *hues))
    return TerminalTheme(background, colours[-1], [background, *colours], [grey, *colours])


DARK_COLOURS = _terminal(DARK, "#c49bf0", "#8590a2")
LIGHT_COLOURS = _terminal(LIGHT, "#8a3fc0", "#687080")

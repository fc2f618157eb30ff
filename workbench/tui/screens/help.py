"""The keys of a screen, in groups."""

from collections.abc import Iterator
from typing import Any

from rich.text import Text
from textual.binding import Binding
from textual.dom import DOMNode
from textual.screen import Screen

from workbench.report.styles import ACCENT, GUARDRAIL_SIGN, MUTED, OUTCOMES
from workbench.tui.page import Page
from workbench.tui.screens.dialogs import TextDialog

_THIS_PANE = "This pane"
_THIS_SCREEN = "This screen"
_EVERYWHERE = "Everywhere"


def described_keys(screen: Screen[Any]) -> list[tuple[DOMNode, Binding]]:
    """The one list of actions, for the help and the palette alike."""
    own = [active for active in screen.active_bindings.values() if active.binding.tooltip and active.enabled]
    # An action is listed under its first key. Textual's own ctrl+q goes last, so that q stands for quitting.
    first_keys: dict[str, tuple[DOMNode, Binding]] = {}
    for active in sorted(own, key=lambda active: active.binding.key == "ctrl+q"):
        first_keys.setdefault(active.binding.action, (active.node, active.binding))
    return list(first_keys.values())


class HelpDialog(TextDialog[None]):
    BINDINGS = [Binding("question_mark,q", "dismiss", show=False)]

    def __init__(self, screen: Screen[Any]) -> None:
        hint = "j/k or arrows scroll · tab changes pane · ctrl+p palette · esc closes"
        super().__init__("Keys", hint, list(_help_lines(screen)))


def _help_lines(screen: Screen[Any]) -> Iterator[Text]:
    for title, bindings in _grouped(screen).items():
        if not bindings:
            continue
        yield Text(title, "bold")
        for binding in bindings:
            key = screen.app.get_key_display(binding)
            yield Text.assemble((f"{key:>5}  ", f"bold {ACCENT}"), binding.tooltip)
    signs = [f"{sign} {outcome}" for outcome, (sign, _) in OUTCOMES.items()]
    yield Text("Signs", "bold")
    yield Text(
        "  ".join([*signs, "· to run", f"{GUARDRAIL_SIGN} guardrail", "◆ mode", "⚑ telling call"]), MUTED
    )


def _grouped(screen: Screen[Any]) -> dict[str, list[Binding]]:
    named: dict[str, tuple[str, ...]] = {}
    if isinstance(screen, Page):
        named = screen.KEY_GROUPS
    groups: dict[str, list[Binding]] = {
        title: [] for title in (*named, _THIS_PANE, _THIS_SCREEN, _EVERYWHERE)
    }
    for node, binding in described_keys(screen):
        action = binding.action.partition("(")[0]
        title = next((title for title, actions in named.items() if action in actions), None)
        if title is None:
            title = _usual_group(screen, node, action)
        groups[title].append(binding)
    return groups


def _usual_group(screen: Screen[Any], node: DOMNode, action: str) -> str:
    if node is screen.app or action == "back":
        return _EVERYWHERE
    if node is screen:
        return _THIS_SCREEN
    return _THIS_PANE

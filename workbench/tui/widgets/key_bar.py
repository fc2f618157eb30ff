"""The footer. Textual's own has a widget for each key, and makes them all again for each new screen."""

from rich.style import Style
from rich.text import Text
from textual import events
from textual.widget import Widget

from workbench.report.styles import ACCENT

_ROOMY_FROM = 100


class KeyBar(Widget):
    """The keys that apply now and are marked to show. A click on one presses it."""

    ALLOW_SELECT = False

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def on_unmount(self) -> None:
        self.screen.bindings_updated_signal.unsubscribe(self)

    def render(self) -> Text:
        keys: dict[str, Text] = {}
        for _, binding, _, _ in self.screen.active_bindings.values():
            if binding.show and binding.action not in keys:
                key = Text.assemble(
                    (self.app.get_key_display(binding), f"bold {ACCENT}"), " ", binding.description
                )
                key.stylize(Style(meta={"key": binding.key}))
                keys[binding.action] = key
        gap = "  " if self.size.width >= _ROOMY_FROM else " "
        return Text(gap).join(keys.values())

    def on_click(self, event: events.Click) -> None:
        if key := event.style.meta.get("key"):
            self.app.simulate_key(key)

"""The diff of one table, file or snapshot as lines of one width."""

from rich.text import Text

from workbench.errors import counted
from workbench.report.diffs import SIGN_WIDTH, diff_heading, diff_lines, diff_style, styled_diff
from workbench.report.styles import WARN
from workbench.report.traces import STYLED_CHARACTERS
from workbench.triage.steps import Step
from workbench.tui.views.wrap import Line, chop, tinted, wrap

_CONTINUED = " " * SIGN_WIDTH


def lay_out_diff(step: Step, width: int, most: int | None) -> list[Line]:
    """Under its heading. With `most`, it is folded to that many lines."""
    heading = wrap(diff_heading(step), width)
    lines = diff_lines(step)
    if most is None:
        return heading + _wrapped(lines, width)
    # A little more than can be kept, so that wrapping shows whether there is more.
    shown = _wrapped([line[: (most + 1) * width] for line in lines[: most + 1]], width)
    if len(shown) > most:
        shown[most - 1 :] = [Text(f"  … ⏎ {counted(len(lines), 'line')} in all", f"italic {WARN}")]
    return heading + shown


def _wrapped(lines: list[str], width: int) -> list[Line]:
    """Only a line's first piece has its sign, so that the signs can be counted."""
    room = max(2, width - SIGN_WIDTH)
    wrapped: list[Line] = []
    if sum(len(line) for line in lines) > STYLED_CHARACTERS:
        for line in lines:
            sign = line[:SIGN_WIDTH]
            for piece in chop(line[SIGN_WIDTH:], room):
                wrapped.append(tinted(f"{sign}{piece}", diff_style(line)))
                sign = _CONTINUED
        return wrapped
    for text in styled_diff(lines):
        first, *rest = wrap(text[SIGN_WIDTH:], room)
        wrapped.append(Text.assemble(text[:SIGN_WIDTH], first))
        wrapped += [Text.assemble(_CONTINUED, piece) for piece in rest]
    return wrapped

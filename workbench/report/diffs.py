"""The diff of one table, file or snapshot as styled text. Each line has its sign as well as its colour."""

from collections.abc import Sequence

from rich.text import Text

from workbench.report.safe import clean
from workbench.report.styles import BAD, GOOD, MUTED
from workbench.report.traces import step_title, underline_differences
from workbench.triage.end_state import ADDED, REMOVED
from workbench.triage.steps import Step

SIGN_WIDTH = len(ADDED)
_STYLES = {ADDED: GOOD, REMOVED: BAD}


def diff_heading(step: Step) -> Text:
    """Its name and, unless it is short, how many lines were added and removed."""
    heading = step_title(step)
    if step.text.count("\n") < 2:  # It may only describe a whole file, which is no one line.
        return heading
    for sign, style in _STYLES.items():
        if count := f"\n{step.text}".count(f"\n{sign}"):
            heading = Text.assemble(heading, (f"  {sign.strip()}{count:,}", style))
    return heading


def diff_lines(step: Step) -> list[str]:
    """Safe, and each with its sign."""
    if not step.text:
        return []
    return clean(step.text).expandtabs(4).split("\n")


def diff_style(line: str) -> str:
    return _STYLES.get(line[:SIGN_WIDTH], MUTED)


def styled_diff(lines: Sequence[str]) -> list[Text]:
    """Where one line took the place of one other, the words that differ are underlined."""
    texts = [Text(line[SIGN_WIDTH:], diff_style(line)) for line in lines]
    signs = ["", *(line[:SIGN_WIDTH] for line in lines), "", ""]
    for at in range(len(lines) - 1):
        above, first, second, below = signs[at : at + 4]
        if first == REMOVED and second == ADDED and above != REMOVED and below != ADDED:
            underline_differences(texts[at], texts[at + 1], styles=(BAD, GOOD))
    return [
        Text.assemble((line[:SIGN_WIDTH], diff_style(line)), text)
        for line, text in zip(lines, texts, strict=True)
    ]

"""Grades and the steps of a trace as styled text."""

import json
import re
from contextlib import suppress
from difflib import SequenceMatcher

from rich.text import Text

from workbench.records.trace import ToolCall, as_text
from workbench.records.trial import Criterion, Grade
from workbench.report.safe import safe
from workbench.report.styles import ACCENT, BAD, GOOD, MUTED, OUTCOMES, WARN, verdict_sign
from workbench.triage.align import Step

STYLED_CHARACTERS = 20_000
"""Longer text is shown plain: highlighting and diffing it would hold up the screen."""
_DIFFED_WORDS = 1500
_ROLES = {"user": ACCENT, "assistant": "magenta", "system": MUTED, "context": MUTED, "reasoning": MUTED}
_SQL = re.compile(
    r"\b(?:SELECT|FROM|WHERE|JOIN|LEFT|INNER|ON|AND|OR|NOT|IN|AS|GROUP|ORDER|BY|HAVING|LIMIT|WITH|BETWEEN|CASE|WHEN"
    r"|THEN|ELSE|END|DISTINCT|UNION|DESC|ASC|SUM|COUNT|AVG|MIN|MAX|ROUND|INSERT|UPDATE|DELETE|CREATE|TABLE)\b",
    re.IGNORECASE,
)
_JSON_KEY = re.compile(r'"(?:[^"\\\n]|\\.){0,80}"(?=:)|(?m:(?:^|(?<=, ))\w+(?=: ))')


def outcome_line(grade: Grade) -> Text:
    sign, style = OUTCOMES[grade.outcome]
    score = f" {grade.score:.0f}" if grade.score not in (None, 0, 100) else ""
    return Text(f"{sign} {grade.outcome}{score}", f"bold {style}")


def criterion_lines(grade: Grade, most: int = STYLED_CHARACTERS) -> list[Text]:
    """Failures first, passes too."""
    ordered = sorted(grade.criteria, key=lambda criterion: criterion.passed is not False)
    explained = any(
        criterion.reason in grade.error for criterion in grade.criteria if criterion.passed is None
    )
    error = (
        [Text.assemble(("! ", WARN), safe(grade.error[:most], lines=True))]
        if grade.error and not explained
        else []
    )
    return error + [_criterion_line(criterion, most) for criterion in ordered]


def _criterion_line(criterion: Criterion, most: int) -> Text:
    target = f" (target: {as_text(criterion.truth)})" if criterion.truth and criterion.kind != "value" else ""
    reason = safe((criterion.reason + target)[:most], "" if criterion.passed is False else MUTED, lines=True)
    return Text.assemble(verdict_sign(criterion.passed), " ", safe(criterion.name, "bold"), " ", reason)


def step_title(step: Step) -> Text:
    if step.kind == "call":
        return safe(f"→ {step.title}", f"bold {WARN}")
    if step.kind == "result":
        return safe(f"← {step.title}", MUTED)
    return safe(step.title, f"bold {_ROLES.get(step.title, '')}")


def step_body(step: Step, most: int | None = None) -> Text:
    """Whole and laid out, or compact and clipped to `most` characters."""
    if len(step.text) > STYLED_CHARACTERS or step.kind in ("message", "reasoning"):
        return safe(step.text[:most], MUTED if _ROLES.get(step.title) == MUTED else "", lines=True)
    text = step.text
    if step.kind == "call" and (arguments := ToolCall("", "", text).parsed()) is not None:
        text = (", " if len(text) < 120 else "\n").join(
            f"{name}: {as_text(value)}" for name, value in arguments.items()
        )
    elif most is None:
        with suppress(ValueError, RecursionError):
            text = json.dumps(json.loads(text), indent=1, ensure_ascii=False) if len(text) > 200 else text
    body = safe(text[:most], MUTED if step.kind == "result" else "", lines=True)
    body.highlight_regex(_JSON_KEY, "blue")
    if step.kind == "call" and re.search(r"(?is)\bselect\b.{1,2000}\bfrom\b", text):
        body.highlight_regex(_SQL, "magenta")
    return body


def mark_differences(before: Text, after: Text, styles: tuple[str, str] = (GOOD, BAD)) -> None:
    """Underline, in place, the words that only one of the two has."""
    old, new = (list(re.finditer(r"\w+|[^\w\s]", text.plain[:STYLED_CHARACTERS])) for text in (before, after))
    if max(len(old), len(new)) > _DIFFED_WORDS:
        return
    matcher = SequenceMatcher(
        None, [word[0] for word in old], [word[0] for word in new], autojunk=len(new) > 300
    )
    if matcher.ratio() < 0.5:  # Two different texts: marking nearly every word would say nothing.
        return
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        for text, words, style in zip(
            (before, after), (old[old_start:old_end], new[new_start:new_end]), styles, strict=True
        ):
            if change != "equal" and words:
                text.stylize(f"bold underline {style}", words[0].start(), words[-1].end())

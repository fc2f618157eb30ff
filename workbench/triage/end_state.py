"""What a trial did to its fixtures, as steps that can be read, searched and set beside another trial's."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from workbench.errors import counted
from workbench.records.state import EndState, FixtureChange
from workbench.triage.align import StepPair
from workbench.triage.steps import Step

ADDED = "+ "
REMOVED = "- "
_SIGNS = {"added": ADDED, "removed": REMOVED, "context": "  "}
NO_END_STATE = "No end state is stored for this trial."


@dataclass
class FixtureSteps:
    """One fixture as one trial left it."""

    summary: Step
    changes: list[Step] = field(default_factory=list)
    """One for each table, file or snapshot. Its text is a diff, with a sign before each line."""
    unlisted: str = "no such change"
    """What can be said of a table or file that is not among the changes."""


def state_steps(state: EndState) -> Iterator[Step]:
    for name, change in state.items():
        steps = fixture_steps(name, change)
        yield steps.summary
        yield from steps.changes


def align_states(baseline: EndState | None, candidate: EndState | None) -> list[StepPair]:
    """A table or file that either trial changed has one row, with a note for a side that lacks the change."""
    pairs = []
    for name in (candidate or {}) | (baseline or {}):
        before = _side(name, baseline)
        after = _side(name, candidate)
        pairs.append(StepPair(before.summary, after.summary))
        old = _by_title(before.changes)
        new = _by_title(after.changes)
        for title, repeat in new | old:
            old_step = old.get((title, repeat)) or _note(before.unlisted)
            new_step = new.get((title, repeat)) or _note(after.unlisted)
            pairs.append(StepPair(old_step, new_step))
    return pairs


def fixture_steps(name: str, change: FixtureChange) -> FixtureSteps:
    # Imported here, since most runs have no state.
    from workbench.state.describe import describe

    # What is missing is said first, where no fold can hide it.
    gaps = FixtureChange(
        incomplete=change.incomplete, ignored_left_out=change.ignored_left_out, ignore=change.ignore
    )
    caveats = [line.text for line in describe(gaps)]
    try:
        lines = describe(replace(change, incomplete=None, ignored_left_out=False))
    except RecursionError:
        lines = []
        caveats.append("Its snapshot is nested too deeply to show.")
    parts: list[tuple[str, list[str]]] = []
    for line in lines:
        if line.kind == "heading":
            parts.append((line.text, []))
            continue
        if not parts:
            parts.append((name, []))
        parts[-1][1].append(_SIGNS[line.kind] + line.text)
    changes = [_change(title, "\n".join(diff)) for title, diff in parts]
    steps = FixtureSteps(_fixture_note(name, _summary(change, len(changes), caveats)), changes)
    if caveats:
        steps.unlisted = "no such change is stored"
    return steps


def _summary(change: FixtureChange, changes: int, caveats: list[str]) -> str:
    sentences = list(caveats)
    if changes:
        sentences.insert(0, f"Changed in {counted(changes, 'place')}.")
    elif change.files and not caveats:
        sentences.append("Nothing changed but bookkeeping, such as git's or SQLite's own.")
    elif not caveats:
        sentences.append("Nothing changed.")
    if change.was_blanked:
        sentences.append("A key was blanked out of it.")
    return " ".join(sentences)


def _side(name: str, state: EndState | None) -> FixtureSteps:
    if state is None or name not in state:
        return FixtureSteps(_fixture_note(name, NO_END_STATE), unlisted="unknown")
    return fixture_steps(name, state[name])


def _by_title(changes: list[Step]) -> dict[tuple[str, int], Step]:
    """A table may have the title of another part, so each also has the number of its repeat."""
    seen: Counter[str] = Counter()
    found = {}
    for step in changes:
        found[step.title, seen[step.title]] = step
        seen[step.title] += 1
    return found


def _change(title: str, diff: str) -> Step:
    return Step("change", title, text=diff, identity=diff)


def _note(text: str) -> Step:
    return Step("note", "", text=text, identity=text)


def _fixture_note(name: str, text: str) -> Step:
    return Step("fixture", name, text=text, identity=text)

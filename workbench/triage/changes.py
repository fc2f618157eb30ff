"""What differs in the agent between two runs: its model, settings, prompt, tools and commits."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from difflib import unified_diff
from itertools import islice
from pathlib import Path
from typing import Literal

from workbench.errors import WorkbenchError, counted
from workbench.records.manifest import NATIVE
from workbench.records.run import Run
from workbench.system.git import commits_between

ChangeKind = Literal["model", "parameter", "prompt", "tool", "settings", "commits", "code"]
_SAMPLED_PROMPTS = 20


@dataclass(frozen=True)
class Change:
    kind: ChangeKind
    name: str
    baseline: str | None
    candidate: str | None
    diff: list[str] = field(default_factory=list)
    """For a long text, or commits. Each line begins with +, - or a space; `…` stands for lines left out."""


@dataclass
class Changes:
    found: list[Change] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    """What one of the runs does not record, and so may differ unseen."""


def changes_between(baseline: Run, candidate: Run, repository: Path | None) -> Changes:
    changes = Changes()
    _compare_models(baseline, candidate, changes)
    _compare_setups(baseline, candidate, changes)
    _compare_prompts(baseline, candidate, changes)
    if not changes.found:
        _compare_fingerprints(baseline, candidate, changes)
    _compare_code(baseline, candidate, repository, changes)
    return changes


def _compare_models(baseline: Run, candidate: Run, changes: Changes) -> None:
    before = baseline.manifest.model
    after = candidate.manifest.model
    if before and after and before != after:
        changes.found.append(Change("model", "model", before, after))
        return
    # An alias may have come to stand for another model.
    served_before = _usual_served_model(baseline)
    served_after = _usual_served_model(candidate)
    if served_before and served_after:
        if served_before != served_after:
            changes.found.append(Change("model", "served model", served_before, served_after))
    elif not (before and after):
        changes.unknown.append("the model")


def _usual_served_model(run: Run) -> str | None:
    served = Counter(trial.served_model for trial in run.trials() if trial.served_model)
    return max(served, key=lambda model: served[model], default=None)


def _compare_setups(baseline: Run, candidate: Run, changes: Changes) -> None:
    before = baseline.manifest.setup
    after = candidate.manifest.setup
    if before is None or after is None:
        settings = baseline.manifest.agent_settings
        if settings is None or settings != candidate.manifest.agent_settings:
            changes.unknown.append("parameters")
        changes.unknown.append("tool descriptions")
        return
    for name, old, new in _differing(before.settings, after.settings):
        changes.found.append(Change("parameter", name, old, new))
    if not (before.tools and after.tools):
        changes.unknown.append("tool descriptions")
        return
    for name, old, new in _differing(before.tools, after.tools):
        changes.found.append(Change("tool", name, old, new, _diff(old or "", new or "")))


def _compare_fingerprints(baseline: Run, candidate: Run, changes: Changes) -> None:
    """They cover the settings whose values are not stored."""
    before = baseline.manifest.agent_settings
    after = candidate.manifest.agent_settings
    if before and after and before != after:
        changes.found.append(Change("settings", "the agent's settings", before, after))


def _differing(
    before: Mapping[str, str], after: Mapping[str, str]
) -> Iterator[tuple[str, str | None, str | None]]:
    for name in sorted(before.keys() | after.keys()):
        if before.get(name) != after.get(name):
            yield name, before.get(name), after.get(name)


def _compare_prompts(baseline: Run, candidate: Run, changes: Changes) -> None:
    prompts = _prompts_in_traces(baseline, candidate) or _configured_prompts(baseline, candidate)
    if prompts is None:
        changes.unknown.append("the prompt")
        return
    before, after = prompts
    if diff := _diff(before, after):
        changes.found.append(Change("prompt", "system prompt", before, after, diff))


def _prompts_in_traces(baseline: Run, candidate: Run) -> tuple[str, str] | None:
    """As the model got them, for one scenario, since a prompt may name things of its scenario."""
    pairs: Counter[tuple[str, str]] = Counter()
    for name in islice((name for name in candidate.results if name in baseline.results), _SAMPLED_PROMPTS):
        before = _first_prompt(baseline, name)
        after = _first_prompt(candidate, name)
        # A trace with no prompt may only have been logged without it.
        if before and after:
            pairs[before, after] += 1
    return max(pairs, key=lambda pair: pairs[pair], default=None)


def _first_prompt(run: Run, scenario: str) -> str | None:
    for trial in run.results[scenario].trials.values():
        if trial.has_trace and trial.status != "errored":
            try:
                return run.trace_of(trial).system_prompt
            except (WorkbenchError, OSError):
                return None
    return None


def _configured_prompts(baseline: Run, candidate: Run) -> tuple[str, str] | None:
    before = baseline.manifest.setup
    after = candidate.manifest.setup
    if before is None or after is None:
        return None
    if before.prompt and after.prompt:
        return before.prompt, after.prompt
    # Any other agent with no prompt on record may have one in its code.
    if before.settings.get("kind") == after.settings.get("kind") == "model":
        return before.prompt or "", after.prompt or ""
    return None


def _compare_code(baseline: Run, candidate: Run, repository: Path | None, changes: Changes) -> None:
    before = baseline.manifest
    after = candidate.manifest
    if before.git_sha and after.git_sha and before.git_sha != after.git_sha:
        changes.found.append(_commits(before.git_sha, after.git_sha, repository))
    if before.agent_modules and after.agent_modules:
        if before.agent_modules != after.agent_modules:
            changes.found.append(
                Change("code", "the agent's files", before.agent_modules, after.agent_modules)
            )
    elif not (before.source == after.source == NATIVE and before.agent_code == after.agent_code):
        changes.unknown.append("the agent's code")
    if before.git_dirty or after.git_dirty:
        changes.unknown.append("uncommitted edits")


def _commits(before: str, after: str, repository: Path | None) -> Change:
    added = None
    dropped = None
    if repository:
        added = commits_between(repository, before, after)
        dropped = commits_between(repository, after, before)
    if added is None or dropped is None:
        return Change("commits", "commit", before[:7], after[:7])
    lines = [f"+{commit}" for commit in added] + [f"-{commit}" for commit in dropped]
    return Change("commits", counted(len(lines), "commit"), before[:7], after[:7], lines)


def _diff(before: str, after: str) -> list[str]:
    lines = list(unified_diff(before.splitlines(), after.splitlines(), n=1, lineterm=""))
    # The first three lines name the files and the first hunk.
    return ["…" if line.startswith("@@") else line for line in lines[3:]]

"""A rubric and the prompt rule that it enforces should change together."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from workbench.files.text import read_text
from workbench.records.manifest import StoredRubric
from workbench.records.suite import PromptRule
from workbench.workspace.suite import Suite


class RuleProblem(NamedTuple):
    kind: str
    """As the doctor names it."""
    rubric: str
    message: str


def rule_problems(suite: Suite, before: Mapping[str, StoredRubric]) -> Iterator[RuleProblem]:
    """`before` holds the rubrics as they were in an earlier run or commit."""
    for name, rubric in suite.rubrics.items():
        rule = rubric.prompt_rule
        if rule is None:
            continue
        if not _is_in_prompt(suite, rule):
            yield _gone(name, rule)
            continue
        old = before.get(name)
        if old is None or old.prompt_rule is None:
            continue
        rubric_changed = _words(old.text) != _words(rubric.text)
        rule_changed = _words(old.prompt_rule) != _words(rule.text)
        if rubric_changed and not rule_changed:
            yield _drift(name, changed=f"rubric {name}", unchanged=f"prompt rule in {rule.file}")
        elif rule_changed and not rubric_changed:
            yield _drift(name, changed=f"prompt rule in {rule.file}", unchanged=f"rubric {name}")


def _is_in_prompt(suite: Suite, rule: PromptRule) -> bool:
    path = suite.resolve(rule.file)
    return path.is_file() and _words(rule.text) in _words(read_text(path))


def _gone(rubric: str, rule: PromptRule) -> RuleProblem:
    message = (
        f"The rubric {rubric} enforces a prompt rule that is no longer in {rule.file}: “{rule.text}” "
        "Restore the rule, or update the rubric and its prompt_rule."
    )
    return RuleProblem("prompt-rule-gone", rubric, message)


def _drift(rubric: str, changed: str, unchanged: str) -> RuleProblem:
    message = f"The {changed} changed, and the {unchanged} did not. Check that they still ask for the same."
    return RuleProblem("prompt-rule-drift", rubric, message)


def _words(text: str) -> str:
    return " ".join(text.split())

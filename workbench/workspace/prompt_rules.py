"""A rubric and the prompt rule that it enforces should change together."""

from collections.abc import Iterator, Mapping

from workbench.files.text import read_text
from workbench.records.manifest import StoredRubric
from workbench.workspace.suite import Suite


def rule_problems(suite: Suite, before: Mapping[str, StoredRubric]) -> Iterator[tuple[str, str, str]]:
    """The kind of each problem, its rubric, and the message."""
    for name, rubric in suite.rubrics.items():
        if (rule := rubric.prompt_rule) is None:
            continue
        path = suite.resolve(rule.file)
        if not path.is_file() or _words(rule.text) not in _words(read_text(path)):
            yield (
                "prompt-rule-gone",
                name,
                f"The rubric {name} enforces a prompt rule that is no longer in {rule.file}: “{rule.text}” "
                "Restore the rule, or update the rubric and its prompt_rule.",
            )
        elif (old := before.get(name)) and old.prompt_rule is not None:
            rubric_changed = _words(old.text) != _words(rubric.text)
            if rubric_changed != (_words(old.prompt_rule) != _words(rule.text)):
                parts = [f"rubric {name}", f"prompt rule in {rule.file}"][:: 1 if rubric_changed else -1]
                message = (
                    f"The {parts[0]} changed, and the {parts[1]} did not. "
                    f"Check that they still ask for the same."
                )
                yield "prompt-rule-drift", name, message


def _words(text: str) -> str:
    return " ".join(text.split())

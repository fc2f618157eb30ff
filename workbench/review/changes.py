"""What changed in a suite's grading: against git HEAD, or else against what the runs were graded with."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import tomli_w

from workbench.errors import WorkbenchError
from workbench.grading.describe import describe_grading
from workbench.grading.judge_choice import JudgeChoice, choose_judge
from workbench.grading.judge_code import judge_code
from workbench.records.config import Config, JudgeConfig
from workbench.records.manifest import Grading
from workbench.records.run import Run
from workbench.system.git import text_at_head
from workbench.workspace.edit_suite import criteria_toml
from workbench.workspace.imports import reader_at_head
from workbench.workspace.load_suite import load_suite_at_head
from workbench.workspace.prompt_rules import rule_problems
from workbench.workspace.root import Workspace, parse_config
from workbench.workspace.suite import Suite

_JUDGE_CODE = "judge code"


@dataclass(frozen=True)
class Change:
    kind: str
    name: str
    before: str
    after: str


@dataclass(frozen=True)
class Edit:
    against: str
    before: Grading
    changes: list[Change]
    warnings: list[str]
    head: Suite | None = None
    judges_before: Sequence[JudgeConfig] = ()

    @property
    def judge_code_changed(self) -> bool:
        """The judge is the same model, so each run keeps its own."""
        return any(change.kind == _JUDGE_CODE for change in self.changes)

    @property
    def judge_changed(self) -> bool:
        return any(change.kind == "judge" for change in self.changes)

    @property
    def touches_every_rubric(self) -> bool:
        return self.judge_changed or self.judge_code_changed

    @property
    def rubrics(self) -> list[str]:
        return [change.name for change in self.changes if change.kind == "rubric"]


def find_edit(workspace: Workspace, suite: Suite, runs: Sequence[Run]) -> Edit:
    after = grading_of(workspace, suite)
    if head := load_suite_at_head(suite.folder):
        before, judges = grading_of(workspace, head), _config_at_head(workspace).for_suite(suite.name).judges
        judges_now = workspace.config.for_suite(suite.name).judges
        changes = list(_changes(before, after))
        if judges != judges_now:
            changes.append(Change("judge", "judges", _judges_text(judges), _judges_text(judges_now)))
        changes += _judge_code_changes(workspace, judges_now)
        if changes:
            return Edit("git HEAD", before, changes, _warnings(suite, before), head, judges)
    # Also when an edit was committed and the runs were never regraded.
    for run in runs:
        changes = list(_changes(run.grading, after))
        # With git, a run keeps its judge unless the list of judges was edited.
        choice = choose_judge(
            workspace.config.for_suite(suite.name), run.manifest.families, run.grading.judge if head else None
        )
        now = describe_grading(workspace, suite, suite.scenarios.values(), choice)
        if run.grading.judge and now.judge and run.grading.judge_settings != now.judge_settings:
            same_name = " (with other settings or code)" * (now.judge == run.grading.judge)
            changes.append(Change("judge", "judge", run.grading.judge, now.judge + same_name))
        if (
            now.judge
            and now.judge == run.grading.judge
            and run.grading.judge_code not in (None, now.judge_code)
        ):
            changes.append(_code_change(now.judge))
        if changes:
            return Edit(
                f"the grading stored in {run.name}", run.grading, changes, _warnings(suite, run.grading)
            )
    return Edit("git HEAD" if head else "the grading stored in the runs", after, [], [])


def grading_of(workspace: Workspace, suite: Suite) -> Grading:
    """With every rubric, also those that only imported runs and labels use."""
    grading = describe_grading(workspace, suite, suite.scenarios.values(), JudgeChoice(None))
    return replace(grading, rubrics={name: rubric.stored() for name, rubric in suite.rubrics.items()})


def _judge_code_changes(workspace: Workspace, judges: Sequence[JudgeConfig]) -> Iterator[Change]:
    at_head = reader_at_head(workspace.root)
    for judge in judges:
        if judge_code(workspace, judge, at_head).digest != judge_code(workspace, judge).digest:
            yield _code_change(judge.model)


def _code_change(judge: str) -> Change:
    return Change(_JUDGE_CODE, judge, "", "Its file, or a module that it imports, was edited.")


def _changes(before: Grading, after: Grading) -> Iterator[Change]:
    edited = set()
    for name, rubric in after.rubrics.items():
        if name in before.rubrics and before.rubrics[name].text.split() != rubric.text.split():
            edited.add(name)
            yield Change("rubric", name, before.rubrics[name].text, rubric.text)
    if before.scoring != after.scoring:
        yield Change("scoring", "scoring", before.scoring, after.scoring)
    indirect = []
    for name, expected in after.expected.items():
        same_criteria = before.fingerprints.get(name) in (None, after.fingerprints[name])
        same_code = (before.check_code or {}).get(name) in (None, (after.check_code or {}).get(name))
        if same_criteria and same_code:
            continue
        if before.expected[name] != expected:
            yield Change("criteria", name, criteria_toml(before.expected[name]), criteria_toml(expected))
        elif edited.isdisjoint(expected.get("rubrics", ())) and before.scoring == after.scoring:
            indirect.append(name)
    if indirect:
        what = "a Python check, the weights or the refusal phrases"
        yield Change("settings", what, "", f"This touches {', '.join(indirect)}.")


def _warnings(suite: Suite, before: Grading) -> list[str]:
    return [message for _, _, message in rule_problems(suite, before.rubrics)]


def _config_at_head(workspace: Workspace) -> Config:
    with suppress(WorkbenchError):
        if (text := text_at_head(workspace.config_path)) is not None:
            return parse_config(text, workspace.config_path)
    return workspace.config


def _judges_text(judges: Sequence[JudgeConfig]) -> str:
    return "\n".join(tomli_w.dumps(judge.model_dump(exclude_defaults=True)) for judge in judges)

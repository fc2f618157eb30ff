"""Turning a trace into a regression scenario."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workbench.blanking.keys import Keys
from workbench.errors import WorkbenchError, counted
from workbench.files.text import numbered_names, slug
from workbench.records.chat import to_chat
from workbench.records.manifest import NATIVE
from workbench.records.run import Run
from workbench.records.suite import Scenario, clean_id
from workbench.records.trace import Message, Trace, as_text
from workbench.records.trial import rubric_criterion
from workbench.triage.cut import cut_before
from workbench.triage.steps import Step
from workbench.workspace.edit_suite import VARIANTS_FILE, append_scenario
from workbench.workspace.load_suite import load_suite
from workbench.workspace.root import Workspace


@dataclass(frozen=True)
class Offer:
    """A criterion that the new scenario may have."""

    key: str
    """Of `expected`."""
    value: Any
    about: str
    is_suggested: bool


class ScenarioDraft:
    """The scenario that would put an agent where a trace was before one of its steps."""

    def __init__(self, workspace: Workspace, folder: Path, run: Run, trace: Trace, step: Step) -> None:
        self._suite = load_suite(folder)
        self._run = run
        self._trace = trace
        self._step = step
        # An import is stored as it came, and a suite's files go into git.
        self.cut = cut_before(Keys(workspace.secrets()).blank(trace), step)
        self.path = folder / VARIANTS_FILE
        self._original: Scenario | None = None
        if run.manifest.source == NATIVE and run.manifest.suite == self._suite.name:
            self._original = self._suite.scenarios.get(trace.scenario)
        self.id = self._free_id()
        self.offers = dict(self._offers())
        """By the criterion's name."""
        self.notes = list(self._notes())

    def save(self, name: str, text: str, criteria: Sequence[str]) -> Scenario:
        suite = load_suite(self._suite.folder)
        if not name.strip() or not text.strip():
            raise WorkbenchError("A scenario needs an id and an input.")
        if clean_id(name) in suite.scenarios:
            raise WorkbenchError(f"{suite.name} has a scenario '{name}' already. Give this one another id.")
        written = {
            "id": clean_id(name),
            "input": text,
            **self._inherited(),
            "expected": self._expected(criteria),
        }
        written["tags"] = list(dict.fromkeys([*written.get("tags", ()), "regression"]))
        if self.cut.history:
            written["history"] = [_written(message) for message in self.cut.history]
        return append_scenario(suite, written, None if self._stands_apart else self._original)

    @property
    def _origin(self) -> str:
        if self._original:
            return self._original.id
        return f"{slug(self._run.name)}-{slug(self._trace.scenario)}"

    @property
    def _stands_apart(self) -> bool:
        """A row of a table cannot be given a group to share."""
        original = self._original
        return bool(
            original and self._suite.places[original.id].index is None and not self._suite.links(original)
        )

    def _free_id(self) -> str:
        names = numbered_names(f"{self._origin}-step-{self.cut.input_step}")
        return next(name for name in names if name not in self._suite.scenarios)

    def _inherited(self) -> dict[str, Any]:
        if self._original is None:
            # Scenarios that are cut from one conversation are one piece of evidence.
            return {"variant_group": self._origin}
        own = {"id", "input", "history", "expected"}
        return self._original.model_dump(by_alias=True, exclude_defaults=True, exclude=own)

    def _offers(self) -> Iterator[tuple[str, Offer]]:
        kept: dict[str, Any] = {}
        if self._original:
            kept = self._original.expected.model_dump(by_alias=True, exclude_defaults=True)
        kept_rubrics = kept.pop("rubrics", ())
        for key, value in kept.items():
            yield key, Offer(key, value, as_text(value), is_suggested=True)
        grade = self._run.results[self._trace.scenario].grades.get(self._trace.trial)
        failed = {criterion.name for criterion in grade.failures} if grade else set()
        is_only_one = len(self._suite.rubrics) == 1 and self._original is None
        for name, rubric in self._suite.rubrics.items():
            is_suggested = name in kept_rubrics or rubric_criterion(name) in failed or is_only_one
            yield rubric_criterion(name), Offer("rubrics", name, rubric.text, is_suggested)
        if self._step.kind == "call" and "forbidden_tools" not in kept:
            tool = self._step.title
            yield (
                "forbidden_tools",
                Offer("forbidden_tools", [tool], f"never calls {tool}", is_suggested=False),
            )

    def _expected(self, criteria: Sequence[str]) -> dict[str, Any]:
        expected: dict[str, Any] = {}
        for name in criteria:
            offer = self.offers[name]
            if offer.key == "rubrics":
                expected.setdefault("rubrics", []).append(offer.value)
            else:
                expected[offer.key] = offer.value
        return expected

    def _notes(self) -> Iterator[str]:
        cut = self.cut
        if cut.steps_skipped:
            yield (
                f"The cut moved back to step {cut.input_step}, the user's last turn. "
                f"The agent takes the {counted(cut.steps_skipped, 'step')} after it anew."
            )
        if self._original is None:
            if self._trace.system_prompt:
                yield "The trace's system prompt is left out: the agent under test brings its own."
            return
        if any(message.tool_calls for message in cut.history):
            yield "The history's tool calls are not made again, so no check or fixture sees them."
        if cut.drops_user_turns and not self._original.user_goal:
            yield "The user's later turns are dropped. Untick any criterion that is about them."
        if self._stands_apart:
            yield "Its original is a row of a table that names no cluster, so the two count as unrelated."


def _written(message: Message) -> dict[str, Any]:
    """TOML has no null."""
    return {key: value for key, value in to_chat(message).items() if value is not None}

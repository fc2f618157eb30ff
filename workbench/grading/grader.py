"""One trace in, one grade out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from workbench.grading.checks.checker import Checker
from workbench.grading.checks.custom import run_custom_check
from workbench.grading.checks.kept import keep, kept_verdicts, on_blanked_trace
from workbench.grading.judge import Judge, JudgeError, JudgeUsage
from workbench.grading.values import Truth, compare_value, find_truths
from workbench.records.keys import Keys
from workbench.records.label import rubric_version
from workbench.records.manifest import Grading
from workbench.records.suite import Scenario
from workbench.records.trace import Trace
from workbench.records.trial import (
    FULL_SCORE,
    Criterion,
    Grade,
    KeptCheck,
    Trial,
    known_sum,
    rubric_criterion,
    value_criterion,
)
from workbench.usercode.function import UserFunction, UserFunctions
from workbench.workspace.fixtures import Fixtures, fixture_paths
from workbench.workspace.suite import Suite

_SAVED = "not judged: the trial had already failed"
_SKIPPED = "not judged: there is no judge of another family"


@dataclass(frozen=True)
class Earlier:
    """A stored grade. The judge's answers in it stand wherever the question has not changed."""

    grading: Grading
    grade: Grade


@dataclass
class Grader:
    suite: Suite
    scenarios: Mapping[str, Scenario]
    fixtures: Fixtures
    functions: UserFunctions
    judge: Judge | None
    agent_families: Sequence[str]
    keys: Keys
    _truths: dict[str, list[Truth]] = field(default_factory=dict)
    _checker: Checker = field(default_factory=Checker)

    def __post_init__(self) -> None:
        self.functions.close_too(self._checker.close)

    async def start(self) -> None:
        """Raises WorkbenchError, before anything is spent, for a truth or a check that cannot work."""
        for scenario in self.scenarios.values():
            self._truths[scenario.id] = find_truths(self.suite, scenario, self.fixtures)
            if scenario.expected.python:
                await self._custom(scenario.expected.python).start()

    async def grade(self, trial: Trial, trace: Trace, earlier: Earlier | None = None) -> Grade:
        """Raises AccessLost when the judge's key or quota fails."""
        return self.keys.blank_report(await self._grade(trial, trace, earlier))

    async def check_real_text(self, trial: Trial, trace: Trace) -> tuple[KeptCheck, ...]:
        """For a trace that is about to have a key blanked out of it."""
        return keep(await self._checks(trial, trace), self.suite, self.scenarios[trial.scenario])

    async def _checks(self, trial: Trial, trace: Trace) -> list[Criterion]:
        scenario = self.scenarios[trial.scenario]
        kept = kept_verdicts(trial, self.suite, scenario)
        criteria = await self._checker.run(scenario.expected, trace, self.suite.settings.refusal_phrases)
        if trial.status == "completed" and (entry := scenario.expected.python):
            paths = fixture_paths(self.fixtures, scenario)
            criteria.append(kept.get("python") or await run_custom_check(self._custom(entry), trace, paths))
        if trial.kept_checks is None:
            return criteria
        return [kept.get(each.name) or on_blanked_trace(each, trace) for each in criteria]

    async def _grade(self, trial: Trial, trace: Trace, earlier: Earlier | None) -> Grade:
        scenario = self.scenarios[trial.scenario]
        criteria = await self._checks(trial, trace)
        if trial.status == "errored":
            # A breach stands however the trial ended; as an error, `resume` would wipe it out.
            if not (criteria := list(_breaches(criteria))):
                return Grade(trial.scenario, trial.trial, "errored", error=trial.error)
            return Grade(trial.scenario, trial.trial, "failed", 0.0, tuple(criteria), trial.error)
        if trial.status == "agent-fault":
            criteria = [Criterion("agent", "agent", False, trial.error), *_breaches(criteria)]
        if scenario.expected.needs_judge and self.judge is None:
            criteria += _undecided(scenario, criteria, _SKIPPED)
            return Grade(trial.scenario, trial.trial, "skipped-same-family", None, tuple(criteria), _SKIPPED)
        bill = JudgeUsage()
        if self.judge and not self._is_settled(criteria):
            criteria += await self._values(self.judge, scenario, trace, earlier, bill)
        if self.judge and not self._is_settled(criteria):
            criteria += [
                await self._rubric(self.judge, name, trace, earlier, bill)
                for name in scenario.expected.rubrics
            ]
        grade = self._scored(trial, criteria)
        grade.criteria += tuple(_undecided(scenario, criteria, _SAVED))
        if self.judge and bill.calls:
            grade.judge_tokens = known_sum(
                n for call in bill.calls for n in (call.input_tokens, call.output_tokens)
            )
            grade.judge_cost = self.judge.cost(bill.calls)
        return grade

    def _custom(self, entry: str) -> UserFunction:
        return self.functions.get(entry, self.suite.entry_folder(entry))

    def _is_settled(self, criteria: list[Criterion]) -> bool:
        all_must_pass = self.suite.settings.scoring == "all"
        return any(each.passed is False and (all_must_pass or each.kind == "agent") for each in criteria)

    def _scored(self, trial: Trial, criteria: list[Criterion]) -> Grade:
        broken = next((criterion for criterion in criteria if criterion.passed is None), None)
        if broken and not self._is_settled(criteria):
            return Grade(
                trial.scenario,
                trial.trial,
                "errored",
                None,
                tuple(criteria),
                f"{broken.name}: {broken.reason}",
            )
        if all(criterion.passed for criterion in criteria):
            return Grade(trial.scenario, trial.trial, "passed", FULL_SCORE, tuple(criteria))
        weights = [(self.suite.settings.weights.get(each.name, 1.0), each.passed) for each in criteria]
        share = sum(weight for weight, passed in weights if passed) / sum(weight for weight, _ in weights)
        score = 0.0 if self._is_settled(criteria) else round(FULL_SCORE * share, 9)
        return Grade(trial.scenario, trial.trial, "failed", score, tuple(criteria))

    async def _values(
        self, judge: Judge, scenario: Scenario, trace: Trace, earlier: Earlier | None, bill: JudgeUsage
    ) -> list[Criterion]:
        if not (truths := self._truths[scenario.id]):
            return []
        try:
            claims = _earlier_claims(judge, truths, earlier) or await judge.claims(
                truths, trace, bill, self.agent_families
            )
        except JudgeError as error:
            return [
                Criterion(value_criterion(truth.value.name), "value", None, str(error)) for truth in truths
            ]
        return [compare_value(truth, claims[truth.value.name]) for truth in truths]

    async def _rubric(
        self, judge: Judge, name: str, trace: Trace, earlier: Earlier | None, bill: JudgeUsage
    ) -> Criterion:
        text = self.suite.rubrics[name].text
        if earlier and (kept := _earlier_answer(judge, earlier, rubric_criterion(name))):
            stored = earlier.grading.rubrics.get(name)
            if stored and rubric_version(stored.text) == rubric_version(text):
                return kept
        try:
            return Criterion(
                rubric_criterion(name), "rubric", *await judge.verdict(text, trace, bill, self.agent_families)
            )
        except JudgeError as error:
            return Criterion(rubric_criterion(name), "rubric", None, str(error))


def _breaches(criteria: list[Criterion]) -> tuple[Criterion, ...]:
    """Of an unfinished trace, only what it did wrong counts, and not what it never got to."""
    return tuple(
        c for c in criteria if c.passed is False and c.name.startswith(("no_leak", "forbidden_tools"))
    )


def _undecided(scenario: Scenario, decided: list[Criterion], reason: str) -> list[Criterion]:
    wanted = [
        Criterion(value_criterion(value.name), "value", None, reason) for value in scenario.expected.values
    ]
    wanted += [
        Criterion(rubric_criterion(name), "rubric", None, reason) for name in scenario.expected.rubrics
    ]
    names = {criterion.name for criterion in decided}
    return [criterion for criterion in wanted if criterion.name not in names]


def _earlier_answer(judge: Judge, earlier: Earlier, name: str) -> Criterion | None:
    criterion = earlier.grade.criterion(name)
    same_judge = earlier.grading.judge_settings == judge.settings
    return criterion if same_judge and criterion and criterion.passed is not None else None


def _earlier_claims(judge: Judge, truths: list[Truth], earlier: Earlier | None) -> dict[str, Any] | None:
    if earlier is None:
        return None
    stored = earlier.grading.expected.get(earlier.grade.scenario, {}).get("values", [])
    asked = {value["name"]: (value["ask"], value.get("type")) for value in stored}
    claims = {}
    for truth in truths:
        kept = _earlier_answer(judge, earlier, value_criterion(truth.value.name))
        same_type = kept and isinstance(kept.truth, str | list) == isinstance(truth.truth, str | list)
        if not kept or not same_type or asked.get(truth.value.name) != (truth.value.ask, truth.value.type):
            return None
        claims[truth.value.name] = kept.claimed
    return claims

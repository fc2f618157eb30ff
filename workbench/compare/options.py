"""What is asked of a comparison, and the one rule for where each answer comes from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from workbench.errors import WorkbenchError, suggest
from workbench.records.config import DEFAULT_COVERAGE, Config
from workbench.records.manifest import Manifest, Question
from workbench.stats.choice import MethodChoice
from workbench.stats.estimate import Scope

NO_MARGIN = 0.0
"""Said outright, it overrules a margin that the run or workbench.toml has."""
DRIVERS = ("round_trips", "input_tokens", "output_tokens", "tool_seconds", "cost")
"""What a trial takes that is the agent's own doing, and no provider's."""


@dataclass(frozen=True)
class CompareOptions:
    """What the user asked of a comparison. What is None was left unsaid."""

    method: MethodChoice | None = None
    targets: tuple[str, ...] = ()
    allow_partial: bool = False
    min_coverage: float = DEFAULT_COVERAGE
    margin: float | None = None
    scope: Scope | None = None
    max_rise: Mapping[str, float] = field(default_factory=dict)
    """By driver, in percent."""
    withholds_verdict: bool = False
    withholds_pass: bool = False
    """The verdict, or the margin's pass, does not survive the correction for several candidates."""

    def __post_init__(self) -> None:
        if self.margin is not None and not 0 <= self.margin <= 100:
            raise WorkbenchError(f"The margin is {self.margin:g}. Give points, above 0 and up to 100.")
        if self.scope not in (None, "similar", "suite"):
            raise WorkbenchError(f"The scope is {self.scope!r}. Give 'similar' or 'suite'.")
        for driver in self.max_rise:
            if driver not in DRIVERS:
                raise WorkbenchError(
                    f"--max-rise {driver}: there is no such driver. {suggest(driver, DRIVERS)}"
                )

    @property
    def method_choice(self) -> MethodChoice:
        return self.method or "auto"

    def settled(self, config: Config | None, candidate: Manifest | None = None) -> "CompareOptions":
        """What is unsaid comes from what the candidate was started with, and then from workbench.toml."""
        options = self._or_else(candidate.question if candidate else None)
        if config is None:
            return options
        options = options._or_else(Question(config.method, config.margin, config.scope))
        return replace(options, min_coverage=config.min_coverage)

    def _or_else(self, question: Question | None) -> "CompareOptions":
        if question is None:
            return self
        return replace(
            self,
            method=self.method or question.method,
            margin=question.margin if self.margin is None else self.margin,
            scope=self.scope or question.scope,
            max_rise={**question.max_rise, **self.max_rise},
        )

    def question(self, config: Config) -> Question | None:
        """What a run stores of them. What came from workbench.toml goes on following that file."""
        question = Question(
            margin=None if self.margin == config.margin else self.margin,
            scope=None if self.scope == config.scope else self.scope,
            max_rise=dict(self.max_rise),
        )
        return None if question == Question() else question

    def question_of_rounds(self) -> Question:
        """All of them, since a run that stops on them must give the same verdict ever after."""
        return Question(self.method_choice, self.margin, self.scope or "similar", dict(self.max_rise))

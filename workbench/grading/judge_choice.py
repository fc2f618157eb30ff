"""Which judge may grade which agent."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from workbench.errors import WorkbenchError, suggest
from workbench.providers.base import has_key
from workbench.providers.families import families, is_same_model, shared_families
from workbench.records.config import Config, JudgeConfig
from workbench.records.trial import Trial

HasKey = Callable[[str | None], bool]


@dataclass(frozen=True)
class JudgeChoice:
    """The judge that will grade a run, or why there is none."""

    judge: JudgeConfig | None
    why_none: str = ""


def choose_judge(
    config: Config, agent_families: Sequence[str], preferred: str | None = None, has_key: HasKey = has_key
) -> JudgeChoice:
    """The preferred judge if it is allowed, or else the first that is."""
    if not config.judges:
        return JudgeChoice(
            None,
            "workbench.toml has no [[judges]] for this suite. Add one of another family than the agent's",
        )
    if not agent_families:
        return JudgeChoice(
            None,
            "the agent's model family is unknown, so no judge is known to be of another. "
            'Set family = "…" under the agent in workbench.toml (for an import, pass --model, '
            "or regrade with --family)",
        )
    objections = []
    for judge in sorted(config.judges, key=lambda judge: judge.model != preferred):
        objection = _objection(config, judge, agent_families, has_key)
        if not objection:
            return JudgeChoice(judge)
        objections.append(objection)
    return JudgeChoice(None, f"{'; '.join(objections)}. Add a judge of another family to workbench.toml")


def require_judge(config: Config, model: str, agent_families: Sequence[str]) -> JudgeChoice:
    named_judge(config, model)  # Raises if there is none.
    only = config.model_copy(update={"judges": [judge for judge in config.judges if judge.model == model]})
    choice = choose_judge(only, agent_families)
    if choice.judge is None:
        raise WorkbenchError(f"{model} cannot grade this run: {choice.why_none}.")
    return choice


def named_judge(config: Config, model: str) -> JudgeConfig:
    for judge in config.judges:
        if judge.model == model:
            return judge
    remedy = suggest(model, (judge.model for judge in config.judges))
    raise WorkbenchError(f'workbench.toml has no [[judges]] entry with model = "{model}". Add one. {remedy}')


def recorded_families(trial: Trial) -> list[str]:
    """Of the models that the agent really called, whatever workbench.toml says of it."""
    return sorted({family for model in trial.recorded_models for family in families(model)})


def recorded_objection(judge: JudgeConfig, trial: Trial) -> str:
    """Why the judge may not grade this one trial. Empty if it may."""
    own = families(judge.model, judge.family)
    for model in trial.recorded_models:
        if shared := shared_families(own, families(model)):
            return (
                f"the agent called {model}, which is of the family of the judge {judge.model} "
                f"({', '.join(shared)}). Add a judge of another family to workbench.toml, and regrade. "
                "For later runs, list every family that the agent calls under its key family"
            )
    return ""


def _objection(config: Config, judge: JudgeConfig, agent_families: Sequence[str], has_key: HasKey) -> str:
    own = families(judge.model, judge.family)
    if not own:
        return f'the family of the judge {judge.model} is unknown (set family = "…" under it)'
    if shared := shared_families(own, agent_families):
        return f"the judge {judge.model} is of the agent's family ({', '.join(shared)})"
    for name, agent in config.agents.items():
        # Two servers may give one name, such as "default", to different models. One server cannot.
        is_twin = agent.provider == judge.provider and is_same_model(agent.model, judge.model)
        if is_twin and shared_families(families(agent.model, agent.family), agent_families):
            return f"the judge {judge.model} is the model of agents.{name}, and so of the agent's family"
    variable = config.providers[judge.provider].api_key_env
    if not has_key(variable):
        return f"the judge {judge.model} has no key (export {variable})"
    return ""

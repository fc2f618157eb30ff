"""What a run will do: its scenarios, their order, its arms, and the records that say so."""

import os
import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from hashlib import sha256

from workbench.errors import WorkbenchError, listed, suggest
from workbench.providers.families import families
from workbench.records.config import AgentConfig
from workbench.records.fingerprint import fingerprint
from workbench.records.manifest import FORMAT_VERSION, NATIVE, Manifest, now
from workbench.records.run import Run
from workbench.records.suite import Scenario
from workbench.runner.agent_code import agent_modules
from workbench.stats.clusters import find_clusters
from workbench.system.git import code_state, commit_of, is_dirty
from workbench.usercode.function import entry_file
from workbench.workspace.fixtures import Fixtures, fixture_states
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite


@dataclass(frozen=True)
class RunRequest:
    suite: str
    agent: str
    name: str | None = None
    trials: int | None = None
    concurrency: int | None = None
    only: Sequence[str] = ()
    tags: Sequence[str] = ()
    failed_in: Run | None = None
    stop_early: bool = False
    paired_with: str | None = None
    dask: str | None = None


@dataclass(frozen=True)
class Arm:
    """An agent, and where it is taken from: the workspace, or a git worktree of it."""

    agent: str
    home: Workspace
    tools_from: Suite
    ref: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def config(self) -> AgentConfig:
        return self.home.agent(self.agent)

    @property
    def families(self) -> list[str]:
        return families(self.config.model, self.config.family)

    def settings_fingerprint(self) -> str:
        shaping = {"kind", "model", "entry", "temperature", "params", "tools"}
        return fingerprint(self.config.model_dump(include=shaping), self.home.system_prompt(self.config))

    def limits(self, suite: Suite) -> dict[str, float]:
        limits = {"timeout": self.config.timeout or suite.settings.timeout}
        if self.config.kind == "model":
            limits["max_steps"] = self.config.max_steps
        return limits

    def modules_digest(self) -> str:
        return agent_modules(self.home, self.config, self.tools_from)

    def code_fingerprint(self) -> str:
        """Of what may be mended between a run and its resume, and is then worth a note."""
        config, root = self.config, self.home.root
        files = (
            [entry_file(config.entry, root)]
            if config.entry
            else [root / word for word in config.command or ()]
        )
        contents = [sha256(file.read_bytes()).hexdigest() for file in files if os.path.isfile(file)]  # noqa: PTH113 - a word may be too long for a path
        return fingerprint(
            contents,
            code_state(root),
            config.command,
            config.url,
            config.provider,
            config.max_tokens,
            config.max_steps,
        )


def choose_scenarios(suite: Suite, request: RunRequest) -> list[Scenario]:
    chosen = list(suite.scenarios.values())
    if request.only:
        wanted = {name for pattern in request.only for name in _matching(pattern, suite.scenarios)}
        chosen = [scenario for scenario in chosen if scenario.id in wanted]
    if request.tags:
        known = {tag for scenario in suite.scenarios.values() for tag in scenario.all_tags}
        tags = {tag for pattern in request.tags for tag in _matching(pattern, known, "--tag", "tag")}
        chosen = [scenario for scenario in chosen if tags.intersection(scenario.all_tags)]
    if earlier := request.failed_in:
        failed = {name for name, result in earlier.results.items() if result.first("failed")}
        chosen = [scenario for scenario in chosen if scenario.id in failed]
    if not chosen:
        raise WorkbenchError(
            f"No scenario of {suite.folder} is left to run. Add scenarios, or loosen the filters."
        )
    return chosen


def _matching(
    pattern: str, known: Collection[str], flag: str = "--only", noun: str = "scenario"
) -> list[str]:
    """An exact name wins, so that names may hold commas and brackets."""
    if pattern in known:
        return [pattern]
    if "," in pattern:
        return [name for part in pattern.split(",") for name in _matching(part.strip(), known, flag, noun)]
    if matches := [name for name in known if fnmatchcase(name, pattern)]:
        return matches
    raise WorkbenchError(f"{flag} {pattern}: the suite has no such {noun}. {suggest(pattern, known)}")


def running_order(scenarios: Sequence[Scenario], seed: str) -> list[list[str]]:
    """Whole clusters in a seeded random order, so that any finished prefix is a fair sample."""
    clusters = find_clusters(
        {scenario.id: scenario.links for scenario in scenarios if not scenario.guardrail}
    )
    random.Random(seed).shuffle(clusters)
    return clusters


def describe_run(
    name: str, arm: Arm, suite: Suite, scenarios: Sequence[Scenario], fixtures: Fixtures, concurrency: int
) -> Manifest:
    config, root = arm.config, arm.home.root
    provider = arm.home.config.providers.get(config.provider or "")
    sha = commit_of(root)
    chosen = {scenario.id for scenario in scenarios}
    left_out = [scenario for scenario in suite.scenarios.values() if scenario.id not in chosen]
    notes = list(arm.notes)
    if unchecked := [scenario.id for scenario in scenarios if not scenario.expected.written()]:
        notes.append(f"Any answer passes these, since they have no criteria: {listed(unchecked)}.")
    return Manifest(
        format=FORMAT_VERSION,
        id="",
        name=name,
        created=now(),
        source=NATIVE,
        suite=suite.name,
        suite_version=suite.settings.version,
        agent=arm.agent,
        model=config.model,
        families=arm.families,
        simulated=config.simulated or bool(provider and provider.simulated),
        git_sha=sha,
        git_dirty=(arm.ref is None and is_dirty(root)) if sha else None,
        fixtures=fixture_states(arm.tools_from, fixtures),
        concurrency=concurrency,
        agent_settings=arm.settings_fingerprint(),
        agent_code=arm.code_fingerprint(),
        from_ref=arm.ref,
        notes=notes,
        left_out=[scenario.id for scenario in left_out if not scenario.guardrail],
        left_out_guardrails=[scenario.id for scenario in left_out if scenario.guardrail],
        limits=arm.limits(suite),
        agent_modules=arm.modules_digest(),
    )

"""The processes, connections and cache that running and grading hold open."""

from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from workbench.blanking.keys import Keys
from workbench.grading.grader import Grader
from workbench.grading.judge import CacheUse, Judge
from workbench.providers.registry import Providers
from workbench.records.config import JudgeConfig
from workbench.records.suite import Scenario
from workbench.records.trial import known_sum
from workbench.store.cache import ReplyCache
from workbench.trial.mcp.declared import server_secrets
from workbench.usercode.function import UserFunctions
from workbench.workspace.fixture_watch import FixtureWatch
from workbench.workspace.fixtures import Fixtures, prepare_fixtures
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite


class Resources:
    """What one command opens once and shares: user code's processes, providers, judges and their cache."""

    def __init__(self, workspace: Workspace, cache_use: CacheUse = "normal") -> None:
        self.workspace = workspace
        self.keys = Keys(workspace.secrets())
        self.functions = UserFunctions(workspace.cache() / "output.log", self.keys)
        self.providers = Providers(self.functions)
        self.judges: dict[str, Judge] = {}
        self.fixture_watch = FixtureWatch()
        self._cache = ReplyCache(workspace.cache())
        self._cache_use = cache_use

    def judge(self, config: JudgeConfig) -> Judge:
        key = config.model_dump_json()
        if key not in self.judges:
            self.judges[key] = Judge(
                workspace=self.workspace,
                config=config,
                providers=self.providers,
                cache=self._cache,
                cache_use=self._cache_use,
                keys=self.keys,
            )
        return self.judges[key]

    @property
    def calls_held_back(self) -> int:
        """The judge calls that were not made, because only the cache may answer."""
        return sum(len(judge.unasked) for judge in self.judges.values())

    @property
    def cost_held_back(self) -> float | None:
        return known_sum(judge.cost(list(judge.unasked.values())) for judge in self.judges.values())

    async def fixtures(self, suite: Suite, scenarios: Iterable[Scenario]) -> Fixtures:
        return await prepare_fixtures(suite, scenarios, self.workspace.cache(), self.functions)

    async def grader(
        self,
        suite: Suite,
        scenarios: Iterable[Scenario],
        fixtures: Fixtures,
        judge: JudgeConfig | None,
        agent_families: Sequence[str],
    ) -> Grader:
        self.keys.add(server_secrets(suite))  # A command's environment and output must not have them.
        grader = Grader(
            suite=suite,
            scenarios={scenario.id: scenario for scenario in scenarios},
            fixtures=fixtures,
            functions=self.functions,
            judge=self.judge(judge) if judge else None,
            agent_families=agent_families,
            keys=self.keys,
        )
        await grader.start()
        return grader

    async def aclose(self) -> None:
        async with AsyncExitStack() as closing:
            closing.callback(self._cache.close)
            closing.push_async_callback(self.providers.aclose)
            closing.push_async_callback(self.functions.aclose)


@asynccontextmanager
async def open_resources(workspace: Workspace, cache_use: CacheUse = "normal") -> AsyncIterator[Resources]:
    resources = Resources(workspace, cache_use)
    try:
        with resources.keys.blanking_errors():
            yield resources
    finally:
        await resources.aclose()

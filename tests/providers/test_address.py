"""Where a model agent's calls go."""

from tests.support.server import MODEL_AGENT
from tests.support.space import scenarios


def test_a_query_in_base_url_follows_the_path(space, server):
    space.configure(agent=MODEL_AGENT, providers=server.provider(base_url=f"{server.url}/?api-version=1"))
    space.suite(scenarios(1, regex="ok")).run()
    assert set(server.paths) == {"/v1/chat/completions?api-version=1"}

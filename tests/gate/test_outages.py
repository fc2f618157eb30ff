"""An outage is not the agent's fault, and the agent's fault is not an outage: model and http agents."""

from tests.support.server import Reply
from tests.support.space import scenarios


def only_trial(space):
    return space.stored().results["s0"].trials[0]


def test_an_http_agents_retries_are_counted_over_all_its_turns(space, server):
    bad_gateway = Reply(b"down", 502, {"retry-after": "0"})
    server.script(bad_gateway, bad_gateway, Reply(b"ok"), Reply(b"ok"), bad_gateway, Reply(b"ok"))
    space.configure(agent={"kind": "http", "url": server.url})
    space.suite([scenarios(1)[0] | {"input": ["one", "two", "three"]}]).run()
    assert space.grade().outcome == "passed"
    assert only_trial(space).retries == 3

"""One module a kind of agent."""

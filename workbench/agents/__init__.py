"""The four kinds of agent, and the conversation that each trial holds with one."""

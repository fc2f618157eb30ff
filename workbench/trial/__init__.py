"""One trial: its environment, its user, its tools and its agent."""

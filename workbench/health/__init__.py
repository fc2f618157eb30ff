"""The suite doctor: faults of the suite itself, and not of the agents."""

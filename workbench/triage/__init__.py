"""Finding and reading the failures of a run."""

"""Planning, executing, resuming and regrading runs."""

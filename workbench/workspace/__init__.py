"""What people write: workbench.toml, suites and their fixtures."""

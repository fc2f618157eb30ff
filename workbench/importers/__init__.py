"""Other tools' results as runs: one file a format, recognised by content."""

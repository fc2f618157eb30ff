"""The workspace and its suites: loading, fingerprints, fixtures and edits."""

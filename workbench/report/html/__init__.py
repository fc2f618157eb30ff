"""The report for a colleague with no terminal: one file, with no script and nothing fetched."""

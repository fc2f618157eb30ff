"""What is kept on disk: runs, pins, labels, triage marks and the judge's cache."""

"""Runs from other tools' files, and runs as tables."""

"""Keeping API keys out of all that is stored, shown or sent to a judge."""

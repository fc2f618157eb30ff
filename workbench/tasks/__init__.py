"""Whole tasks, as a command, a screen and a Python caller all ask for them."""

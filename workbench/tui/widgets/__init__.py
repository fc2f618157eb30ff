"""Widgets that draw only the lines in view, so that size costs a key press nothing."""

"""The only door for the commands, the screens and the Python API: one function or object for each use.

A module's `__all__` also names the lower types that it takes or returns, so that a front end gets them here.
"""

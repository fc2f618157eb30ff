"""The JSON that commands print. Keys are a contract: add to them, and never rename or remove one.

Every key is written out, so that renaming a field in the code changes nothing here.
"""

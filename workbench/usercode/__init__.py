"""A user's Python functions, run in processes of their own so that none can hang or crash the workbench."""

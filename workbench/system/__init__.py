"""The machine: locks, child processes, signals, git and the editor."""

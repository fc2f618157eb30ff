"""The criteria that grade what a trial left behind: `end_state`, `queries` and `command`."""

"""The baseline of --paired-with: a git worktree, and what it borrows."""

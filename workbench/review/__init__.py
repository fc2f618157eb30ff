"""What a change to grading would flip, and accepting it."""

"""Numbers in, numbers out. Scores are points from 0 to 100."""

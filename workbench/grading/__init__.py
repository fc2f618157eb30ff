"""From a trace to a grade: checks first, then extracted values, then rubrics."""

"""Labels, the judge's agreement with them, and the review of a change to grading."""

"""How an explanation reads, in the Why tab and from `explain`."""

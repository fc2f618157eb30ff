"""From two runs to a verdict, or to the reasons why there can be none."""

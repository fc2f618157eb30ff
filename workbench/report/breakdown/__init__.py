"""The tables and lines under a verdict, one file a subject. `report.sections` lists them."""

"""The data that flows through the workbench. No I/O."""

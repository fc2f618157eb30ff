"""The formats of what is stored and of what people write, and a run as it is held in memory. No I/O."""

"""An agent whose trace, tokens and timings come from the model calls that the relay saw."""

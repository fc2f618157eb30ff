"""The deterministic checks, which need no model."""

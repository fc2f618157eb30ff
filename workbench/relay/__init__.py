"""The server on loopback through which a recorded agent calls its models."""

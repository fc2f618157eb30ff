"""A suite's MCP servers as a model agent's tools. Only `connection` and `transports` import the package."""

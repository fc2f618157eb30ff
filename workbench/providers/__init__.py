"""Model APIs, their retries and prices, and model families."""

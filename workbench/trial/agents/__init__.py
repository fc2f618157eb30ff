"""One module for each kind of agent. `kinds` lists them."""

"""The built-in agents, saved policies, users' agents, and `simulate`."""

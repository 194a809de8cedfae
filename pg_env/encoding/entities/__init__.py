"""The entity observation: small tables of integers, whose columns mean the same on every board."""

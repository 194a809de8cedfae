"""The rules of Power Grid: Outpost, where they differ from the classic game."""

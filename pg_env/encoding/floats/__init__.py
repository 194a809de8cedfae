"""The default observation: one flat array of scaled floats, for one board and one number of players."""

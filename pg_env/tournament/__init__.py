"""Tournaments: who sits where, playing the games anywhere, and what the results say."""

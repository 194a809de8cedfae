"""Boards and decks as data files, and their loader."""

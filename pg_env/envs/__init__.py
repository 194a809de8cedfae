"""Thin adapters: PettingZoo, Gymnasium, vector and self-play environments."""

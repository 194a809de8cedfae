"""Trained policies, and what they share: judging positions, and playing by the verdict."""

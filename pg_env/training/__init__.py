"""Training policies: cloning, PPO and self-play. All but `demonstrations` needs the `train` extra."""

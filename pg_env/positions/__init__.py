"""A batch of games, on which every game, environment and agent stands."""

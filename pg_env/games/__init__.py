"""One game and a batch of games, with their events, outcomes and records."""

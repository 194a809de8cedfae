"""The page on which games are played, reviewed and set up, and its server."""

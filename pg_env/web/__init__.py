"""The page on which games are played, reviewed and set up, and its server."""

from pg_env.web.replay import replay_page as replay_page

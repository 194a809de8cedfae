"""`heuristic` plays like a competent person, with weights tuned by self-play."""

"""Observations, action tables and rewards: the arrays that learners see."""

"""What a policy's network reads: the mover's situation, and up to twelve options to choose from.

Nothing here depends on the board's size or on a city's place in a list, so one network plays every
board. Saved policies depend on every number here: a change takes a new policy format.
"""

"""The choices: a seat's situation, and up to twelve things that it may do, as one flat array of floats.

Nothing here depends on the board's size or on a city's place in a list, so one network plays every
board. Saved policies depend on every number: a change takes a new observation.
"""

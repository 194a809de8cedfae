"""What is not particular to the game: argument checks, files, threads, and all that extends Numba."""

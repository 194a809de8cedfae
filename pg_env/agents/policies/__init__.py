"""Trained policies: their networks, their files, and the weights that the package ships."""

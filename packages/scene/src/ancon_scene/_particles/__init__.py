"""Particles: simulated in NumPy, and drawn with a shader like any user's."""

"""The front end: decides what to draw and in which order, in NumPy, with no GL."""

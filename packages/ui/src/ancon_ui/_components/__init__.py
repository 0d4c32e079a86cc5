"""Canvases, and the components of their elements."""

"""Canvases, and what lies on them."""

"""Rays against the triangles of mesh renderers."""

"""Decals, billboards, trails and lines."""

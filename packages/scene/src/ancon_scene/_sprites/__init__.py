"""Sprites in the world."""

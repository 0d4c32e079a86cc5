"""Clips, and playing them on many characters at once."""

"""Contexts, the window and input devices."""

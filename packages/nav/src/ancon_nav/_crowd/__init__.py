"""Crowd simulation: all agents are stepped in one pass."""

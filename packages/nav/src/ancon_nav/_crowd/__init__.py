"""Agents, as one pass."""

"""Entities, their components, and the callbacks of both."""

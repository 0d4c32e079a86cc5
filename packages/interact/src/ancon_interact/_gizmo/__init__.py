"""Handles that move, turn and scale an entity."""

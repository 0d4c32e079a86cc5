"""Frozen values, argument checks and rotation maths."""

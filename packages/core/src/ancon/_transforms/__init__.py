"""Transforms: the arrays that store them, and per-entity and batch access to those arrays."""

"""Poses: the columns that store them, and the scalar and array doors to those columns."""

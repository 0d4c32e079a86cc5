"""Device-neutral input."""

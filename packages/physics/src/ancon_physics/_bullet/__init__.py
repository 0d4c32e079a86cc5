"""The Bullet solver."""

"""Elements that the player works."""

"""Elements that the player interacts with."""

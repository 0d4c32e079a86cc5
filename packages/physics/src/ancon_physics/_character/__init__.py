"""Character movement: the colliders around a character, and its path through them."""

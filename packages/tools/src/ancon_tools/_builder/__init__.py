"""`ancon build`: from a game's folder to one that players run."""

"""Things drawn for one frame, with no entity."""

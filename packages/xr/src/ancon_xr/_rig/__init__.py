"""The components that follow the player."""

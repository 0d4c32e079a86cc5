"""The passes of a picture, each from scene data to draws."""

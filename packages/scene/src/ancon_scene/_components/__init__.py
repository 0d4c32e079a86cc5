"""What entities add to the picture."""

"""What games put on entities."""

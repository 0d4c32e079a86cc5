"""The components that games put on entities."""

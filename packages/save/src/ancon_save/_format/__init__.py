"""Between a world and plain JSON values."""

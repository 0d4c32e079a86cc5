"""The side that follows."""

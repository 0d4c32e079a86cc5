"""Getting JSON to and from the disk."""

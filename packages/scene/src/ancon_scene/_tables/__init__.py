"""The running components as arrays, for renderers and pickers."""

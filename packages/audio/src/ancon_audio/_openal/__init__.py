"""The back end: plays what the front end decided. Nothing here is imported until a device is needed."""

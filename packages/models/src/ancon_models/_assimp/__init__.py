"""Where the plugin finds the converter."""

"""From pointers, keys and gamepads to widgets."""

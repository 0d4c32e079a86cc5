"""OpenGL itself: functions, constants, and objects that free themselves."""

"""OpenXR, through pyopenxr. Only `library` and `profiles` may be imported before that is known to load."""

"""The front end: decides in NumPy what is heard, how loud and from where. It makes no OpenAL call."""

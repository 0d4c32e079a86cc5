"""The game. Start reading at course.py."""

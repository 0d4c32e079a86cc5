"""The frame: its clock, its phases and what paces it."""

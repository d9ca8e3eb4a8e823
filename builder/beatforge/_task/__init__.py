"""A task's folder: its definition, its code, its pins, and where it is found."""

"""A task's folder: its definition, its pins, and the contract between its code and the core."""

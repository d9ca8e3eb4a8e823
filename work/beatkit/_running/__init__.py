"""Starts a solution on the contestant's machine, and watches it."""

"""Scores a solution on training records that it was not given to learn from."""

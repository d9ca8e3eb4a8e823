"""Collects answers and measures them: for the tables of `evaluate`, the audit and a ranking."""

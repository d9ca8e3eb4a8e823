"""A ZIP's own judge, on this machine."""

"""What a solution is worth on training records that it was not given."""

"""`make label`: runs the solution on a recording of the user's own."""

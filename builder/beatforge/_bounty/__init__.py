"""A bounty's submissions, and its winner."""

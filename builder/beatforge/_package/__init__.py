"""A finished ZIP: its ledger, its archives, and what running it takes."""

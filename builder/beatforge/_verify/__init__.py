"""The three verdicts on a finished ZIP."""

"""Everything that knows Harbor, a harness that judges once, at the end."""

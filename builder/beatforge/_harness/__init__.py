"""The harnesses that run a package."""

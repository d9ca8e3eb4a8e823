"""The layers of isolation, and the warden that applies them. See docs/reference/judge.md."""

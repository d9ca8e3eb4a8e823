"""The layers of isolation, and the warden process that applies them. See docs/threat-model.md."""

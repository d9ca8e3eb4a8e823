"""The ZIP: its payloads and ledger, and writing and reading it."""

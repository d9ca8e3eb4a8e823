"""Everything that knows sforge, the harness of EdgeBench."""

"""Everything that knows sforge 2, whose tasks are folders. It was read, and has not been run."""

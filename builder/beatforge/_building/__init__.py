"""From a task and its verified sources to its pins, its payloads and its ZIP."""

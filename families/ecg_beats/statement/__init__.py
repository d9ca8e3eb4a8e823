"""What the contestant is told."""

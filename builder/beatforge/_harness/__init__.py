"""What is written for each harness, and what is checked of it."""

"""What submissions and runs are worth, beyond their visible score."""

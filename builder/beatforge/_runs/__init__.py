"""What a run is, the readers of each harness's logs, and what is returned about runs."""

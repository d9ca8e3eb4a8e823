"""`make demo`, and the simulated patients that it shares with the tests."""

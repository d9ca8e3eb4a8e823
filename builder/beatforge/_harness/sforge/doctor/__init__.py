"""`beatforge doctor`: what a run in sforge needs, and sforge reports badly."""

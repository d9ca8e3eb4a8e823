"""The recorded noise of the audit's noise test."""

from pathlib import Path

from beatforge.plugin import Database, pins_path, read_pins

NOISE = Database(
    name="nstdb",
    version="1.0.0",
    title="MIT-BIH Noise Stress Test Database",
    doi="10.13026/C2HS3T",
    licence="Open Data Commons Attribution License v1.0"
    " (https://opendatacommons.org/licenses/by/1-0/)",
    credit="Only its three noise recordings are used.",
    pins=read_pins(pins_path(Path(__file__).parents[1], "nstdb")),
    is_optional=True,
)
RECORDINGS = ("bw", "em", "ma")
"""Baseline wander, electrode motion and muscle noise."""

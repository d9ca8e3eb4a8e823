"""The database of recorded noise, which Holter tasks and the audit's noise test add to records."""

from pathlib import Path
from typing import Any

from beatforge.plugin import Database, pins_path, read_pins
from beatkit.holter import RECORDINGS

NOISE_FACTS: dict[str, Any] = {
    "name": "nstdb",
    "version": "1.0.0",
    "title": "MIT-BIH Noise Stress Test Database",
    "doi": "10.13026/C2HS3T",
    "licence": "Open Data Commons Attribution License v1.0"
    " (https://opendatacommons.org/licenses/by/1-0/)",
    "credit": "Only its three noise recordings are used.",
}
NOISE = Database(
    **NOISE_FACTS, pins=read_pins(pins_path(Path(__file__).parents[1], "nstdb")), is_optional=True
)
"""The recorded noise for the audit's noise test. A Holter task pins it as its own database."""
NOISE_FILES = [f"{name}.{extension}" for name in RECORDINGS for extension in ("hea", "dat")]

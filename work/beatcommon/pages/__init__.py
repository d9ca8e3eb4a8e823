"""The style and the chart that the kit's pages share with those of the builder."""

from pathlib import Path


def stylesheet() -> str:
    return Path(__file__).with_name("style.css").read_text("utf-8")

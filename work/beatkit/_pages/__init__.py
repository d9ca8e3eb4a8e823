"""The kit's report, and the style and the ECG strips that every page of beatforge shares."""

from pathlib import Path

STYLESHEET = Path(__file__).with_name("style.css").read_text("utf-8")

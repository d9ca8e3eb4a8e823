"""The kit's report, and the style, the ECG strips and the chart that every page shares."""

from pathlib import Path

STYLESHEET = Path(__file__).with_name("style.css").read_text("utf-8")
MEANINGS = {
    "N": "normal",
    "S": "early, from the upper chambers (supraventricular)",
    "V": "from the lower chambers (ventricular)",
    "F": "a fusion of a normal and a ventricular beat",
    "Q": "paced, or of no clear class",
}
CLASS_KEY = "".join(f"<li><b>{label}</b> {meaning}</li>" for label, meaning in MEANINGS.items())

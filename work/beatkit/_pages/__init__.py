"""The kit's report, and the ECG strips and the key to the classes that other pages have too."""

MEANINGS = {
    "N": "normal",
    "S": "early, from the upper chambers (supraventricular)",
    "V": "from the lower chambers (ventricular)",
    "F": "a fusion of a normal and a ventricular beat",
    "Q": "paced, or of no clear class",
}
CLASS_KEY = "".join(f"<li><b>{label}</b> {meaning}</li>" for label, meaning in MEANINGS.items())

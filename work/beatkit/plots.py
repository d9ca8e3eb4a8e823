"""ECG strips with reference and predicted labels."""

import numpy as np
from matplotlib.figure import Figure

from beatkit.records import Labels, Record

_WRONG = "#c62828"
_RIGHT = "#455a64"


def plot_strip(record: Record, predicted: Labels, start: float, seconds: float) -> Figure:
    """Draw both leads from `start` for `seconds`. Wrong labels are red and shaded."""
    first = round(start * record.fs)
    last = min(first + round(seconds * record.fs), len(record.signal))
    figure = Figure(figsize=(10, 3.2))
    figure.subplots_adjust(left=0.09, right=0.99, top=0.86, bottom=0.15, hspace=0.08)
    axes = figure.subplots(len(record.leads), sharex=True)
    times = np.arange(first, last) / record.fs
    for axis, lead, samples in zip(axes, record.leads, record.signal[first:last].T, strict=True):
        axis.plot(times, samples, color="black", linewidth=0.7)
        axis.set(ylabel=f"{lead} (mV)", xlim=(first / record.fs, last / record.fs))
        axis.grid(color="#f3d9d9", linewidth=0.5)
    axes[-1].set_xlabel("seconds")

    top = axes[0]
    rows = {"reference": (1.24, record.reference), "predicted": (1.05, predicted)}
    for title, (height, _) in rows.items():
        top.text(-0.01, height, title, ha="right", fontsize=9, transform=top.transAxes)
    for beat in np.flatnonzero((record.beats >= first) & (record.beats < last)):
        time = record.beats[beat] / record.fs
        wrong = record.reference[beat] not in (predicted[beat], "Q")
        style = {"color": _WRONG if wrong else _RIGHT, "weight": "bold" if wrong else "normal"}
        for height, labels in rows.values():
            top.text(
                time, height, labels[beat], style, ha="center", transform=top.get_xaxis_transform()
            )
        for axis in axes if wrong else ():
            axis.axvspan(time - 0.12, time + 0.12, color=_WRONG, alpha=0.1, linewidth=0)
    return figure

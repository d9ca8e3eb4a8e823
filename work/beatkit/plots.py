"""ECG strips with reference and predicted labels."""

from matplotlib.figure import Figure

from beatkit._pages.strips import Strip
from beatkit.detections import Answer, compare
from beatkit.records import Record
from beatkit.scoring import Formula

_WRONG = {"color": "#c62828", "weight": "bold"}
_RIGHT = {"color": "#455a64"}
_LABEL_HEIGHTS = (1.24, 1.05)


def plot_strip(
    record: Record, predicted: Answer, start: float, seconds: float, formula: Formula = "pooled"
) -> Figure:
    """Draw both leads from `start` for `seconds`. Mistakes that cost points are red and shaded."""
    strip = Strip.of(record, compare(record, predicted), start, seconds)
    figure = Figure(figsize=(10, 3.5))
    name = "A record" if record.name is None else f"Record {record.name}"
    figure.suptitle(f"{name}, from {start:g} s", parse_math=False)
    figure.text(0.99, 0.02, "Red: a mistake that costs points", _WRONG, ha="right", fontsize=9)
    figure.subplots_adjust(left=0.09, right=0.99, top=0.78, bottom=0.14, hspace=0.08)
    axes = figure.subplots(len(strip.leads), sharex=True)
    for axis, (lead, wave) in zip(axes, strip.leads, strict=True):
        axis.plot(strip.seconds, wave, color="black", linewidth=0.7)
        axis.set(ylabel=f"{lead} (mV)", xmargin=0)
        axis.grid(color="#f3d9d9", linewidth=0.5)
    axes[-1].set_xlabel("seconds")
    top = axes[0]
    top.set_xlim(top.get_xlim())
    for height, title in zip(_LABEL_HEIGHTS, ("true class", "answer"), strict=True):
        top.text(-0.01, height, title, ha="right", fontsize=9, transform=top.transAxes)
    for beat in strip.beats:
        time, style = beat.second, _WRONG if beat.is_wrong(formula) else _RIGHT
        for height, label in zip(_LABEL_HEIGHTS, (beat.reference, beat.answer), strict=True):
            top.text(time, height, label, style, ha="center", transform=top.get_xaxis_transform())
        for axis in axes if style is _WRONG else ():
            axis.axvspan(time - 0.12, time + 0.12, color=style["color"], alpha=0.1, linewidth=0)
    return figure

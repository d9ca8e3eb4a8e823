"""A few seconds of ECG round one beat, as SVG. A page has too many for Matplotlib to be quick."""

from html import escape

import numpy as np

from beatkit.records import Labels, Record

SECONDS = 4
_WIDTH, _LABEL_ROWS, _LEAD_HEIGHT = 480, 34, 62
_MARKED_SECONDS = 0.36
# Smaller signals are not enlarged to fill the strip, as that would show only their noise.
_MIN_RANGE_MV = 1


def strip_svg(record: Record, predicted: Labels, beat: int) -> str:
    first = int(record.beats[beat]) - SECONDS * record.fs // 2
    samples = np.arange(max(first, 0), min(first + SECONDS * record.fs, len(record.signal)))
    scale = _WIDTH / (SECONDS * record.fs)
    height = _LABEL_ROWS + _LEAD_HEIGHT * len(record.leads)
    marked = _MARKED_SECONDS * _WIDTH / SECONDS
    parts = [
        f'<rect class="marked" x="{(_WIDTH - marked) / 2:.0f}" width="{marked:.0f}" height="100%"/>'
    ]
    for row, (lead, wave) in enumerate(zip(record.leads, record.signal[samples].T, strict=True)):
        span = max(float(np.ptp(wave)), _MIN_RANGE_MV)
        middle = _LABEL_ROWS + _LEAD_HEIGHT * (row + 0.5)
        levels = middle - (wave - (wave.max() + wave.min()) / 2) / span * (_LEAD_HEIGHT - 6)
        points = zip((samples[::2] - first) * scale, levels[::2], strict=True)
        parts.append(f'<polyline points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in points)}"/>')
        top = _LABEL_ROWS + _LEAD_HEIGHT * row + 11
        parts.append(f'<text class="lead" x="3" y="{top}">{escape(lead)}, {span:.1f} mV</text>')
    for other in np.flatnonzero((record.beats >= samples[0]) & (record.beats <= samples[-1])):
        x = (record.beats[other] - first) * scale
        kind = "right" if record.reference[other] in (predicted[other], "Q") else "wrong"
        for y, labels in ((14, record.reference), (29, predicted)):
            parts.append(f'<text class="{kind}" x="{x:.0f}" y="{y}">{labels[other]}</text>')
    title = f"{record.reference[beat]} called {predicted[beat]}"
    attributes = f'viewBox="0 0 {_WIDTH} {height}" role="img" aria-label="{title}"'
    return f"<svg {attributes}>{''.join(parts)}</svg>"

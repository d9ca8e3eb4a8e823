"""The ECG strip: a few seconds of each lead, under the reference and the answer for each beat."""

from dataclasses import dataclass
from html import escape

import numpy as np
from numpy.typing import NDArray

from beatkit.detections import Comparison, is_mistake, name_of_mistake
from beatkit.records import Record

SECONDS = 4
LEGEND = (
    f"A strip has {SECONDS} seconds, with the mistake in the middle. The upper letter is the"
    " reference, and the lower one the answer. The millivolts are the height of the lead's row."
)
DASH_LEGEND = "A dash stands for no beat: above an invented one, and below a missed one."
_WIDTH, _LABEL_ROWS, _LEAD_HEIGHT = 480, 34, 62
_MARKED_SECONDS = 0.36
# Smaller signals are not enlarged to fill the strip, as that would show only their noise.
_MIN_RANGE_MV = 1


@dataclass(frozen=True)
class Beat:
    second: float
    reference: str
    """Empty in a recording that has none. Whatever is not N then stands out."""
    answer: str

    @property
    def is_wrong(self) -> bool:
        return is_mistake(self.reference or "N", self.answer)


@dataclass(frozen=True)
class Strip:
    """What is shown, in a page or by `plot_strip`. It ends where the record does."""

    seconds: NDArray[np.float64]
    leads: list[tuple[str, NDArray[np.float32]]]
    beats: list[Beat]

    @classmethod
    def of(cls, record: Record, compared: Comparison, start: float, seconds: float) -> "Strip":
        first = round(start * record.fs)
        first, stop = np.clip([first, first + round(seconds * record.fs)], 0, len(record.signal))
        shown = compared.where(np.arange(*np.searchsorted(compared.samples, [first, stop])))
        return cls(
            np.arange(first, stop) / record.fs,
            list(zip(record.leads, record.signal[first:stop].T, strict=True)),
            list(map(Beat, shown.samples / record.fs, shown.reference, shown.answers)),
        )


def strip_figure(
    record: Record, compared: Comparison, beat: int, caption: str, code: str = ""
) -> str:
    """The strip round one beat, as HTML. A page has too many for Matplotlib to be quick."""
    start = compared.samples[beat] / record.fs - SECONDS / 2
    strip, scale = Strip.of(record, compared, start, SECONDS), _WIDTH / SECONDS
    marked = _MARKED_SECONDS * scale
    parts = [
        f'<rect class="marked" x="{(_WIDTH - marked) / 2:.0f}" width="{marked:.0f}" height="100%"/>'
    ]
    for row, (lead, wave) in enumerate(strip.leads):
        span, top = max(float(np.ptp(wave)), _MIN_RANGE_MV), _LABEL_ROWS + _LEAD_HEIGHT * row
        heights = (wave - (wave.max() + wave.min()) / 2) / span * (_LEAD_HEIGHT - 6)
        levels = top + _LEAD_HEIGHT / 2 - heights
        points = zip((strip.seconds[::2] - start) * scale, levels[::2], strict=True)
        parts.append(f'<polyline points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in points)}"/>')
        parts.append(
            f'<text class="lead" x="3" y="{top + 11}">{escape(lead)}, {span:.1f} mV</text>'
        )
    for each in strip.beats:
        x, kind = (each.second - start) * scale, "wrong" if each.is_wrong else "right"
        for y, label in ((14, each.reference), (29, each.answer)):
            parts.append(f'<text class="{kind}" x="{x:.0f}" y="{y}">{label}</text>')
    box = f"0 0 {_WIDTH} {_LABEL_ROWS + _LEAD_HEIGHT * len(strip.leads)}"
    reference, answer = compared.reference[beat], compared.answers[beat]
    title = name_of_mistake(reference, answer) if reference else f"a beat labelled {answer}"
    words = escape(caption) + (code and f" <code>{escape(code)}</code>")
    return (
        f'<figure class="strip"><svg viewBox="{box}" role="img" aria-label="{title}">'
        f"{''.join(parts)}</svg><figcaption>{words}</figcaption></figure>"
    )

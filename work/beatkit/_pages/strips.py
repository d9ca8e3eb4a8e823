"""The ECG strip: a few seconds of each lead, under the reference and the answer for each beat."""

from dataclasses import dataclass
from html import escape

import numpy as np
from numpy.typing import NDArray

from beatkit._jobs import TaskJob
from beatkit.detections import Comparison, is_mistake, name_of_mistake
from beatkit.records import Record
from beatkit.scoring import Formula

SECONDS = 4
_WIDTH, _LABEL_HEIGHT, _LEAD_HEIGHT = 480, 18, 62
_MARKED_SECONDS = 0.36
# Smaller signals are not enlarged to fill the strip, as that would show only their noise.
_MIN_RANGE_MV = 1


def legend(job: TaskJob) -> str:
    dash = " A dash stands for no beat: above an invented one, and below a missed one."
    return (
        f"A strip has {SECONDS} seconds of ECG, with the mistake in the middle. Above each beat"
        " stand its true class and the solution's answer, in red where that costs points. Each"
        " lead, which is one view of the heart, has a row as high as the millivolts beside it."
    ) + dash * job.finds_beats


@dataclass(frozen=True)
class Beat:
    second: float
    reference: str
    """The beat's true label. It is empty in a recording without any, where all but N stand out."""
    answer: str

    def is_wrong(self, formula: Formula) -> bool:
        return is_mistake(self.reference or "N", self.answer, formula)


@dataclass(frozen=True)
class Strip:
    """A few seconds of a record with their beats, as a page or `plot_strip` draws them.

    A strip is shorter than asked for if the record starts or ends within it.
    """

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
    record: Record,
    compared: Comparison,
    beat: int,
    caption: str,
    code: str = "",
    formula: Formula = "pooled",
) -> str:
    """Draw the ECG around one beat as HTML.

    The traces stretch with the page, but no letter does.
    """
    start = compared.samples[beat] / record.fs - SECONDS / 2
    strip = Strip.of(record, compared, start, SECONDS)
    reference, answer = compared.reference[beat], compared.answers[beat]
    rows = ["true class", "answer"] if reference else ["label"]
    titles = [f"<span>{row}</span>" for row in rows]
    marked = _MARKED_SECONDS / SECONDS
    parts = [
        f'<rect class="marked" x="{0.5 - marked / 2:.1%}" width="{marked:.1%}" height="100%"/>'
    ]
    for each in strip.beats:
        x, kind = (each.second - start) / SECONDS, "wrong" if each.is_wrong(formula) else "right"
        for row, label in enumerate((each.reference, each.answer)[-len(rows) :], 1):
            y = row * _LABEL_HEIGHT - 4
            parts.append(f'<text class="{kind}" x="{x:.1%}" y="{y}">{label}</text>')
    top = len(rows) * _LABEL_HEIGHT
    for lead, wave in strip.leads:
        span = max(float(np.ptp(wave)), _MIN_RANGE_MV)
        levels = _LEAD_HEIGHT / 2 - (wave - (wave.max() + wave.min()) / 2) / span * (
            _LEAD_HEIGHT - 6
        )
        points = zip((strip.seconds[::2] - start) * _WIDTH / SECONDS, levels[::2], strict=True)
        parts.append(
            f'<svg y="{top}" height="{_LEAD_HEIGHT}" viewBox="0 0 {_WIDTH} {_LEAD_HEIGHT}"'
            ' preserveAspectRatio="none">'
            f'<polyline points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in points)}"/></svg>'
        )
        titles.append(f'<span class="lead">lead {escape(lead)}<br>{span:.1f} mV</span>')
        top += _LEAD_HEIGHT
    title = name_of_mistake(reference, answer) if reference else f"a beat labelled {answer}"
    words = escape(caption) + (code and f" <code>{escape(code)}</code>")
    return (
        f'<figure class="strip"><div class="rows">{"".join(titles)}</div>'
        f'<svg height="{top}" role="img" aria-label="{title}">{"".join(parts)}</svg>'
        f"<figcaption>{words}</figcaption></figure>"
    )

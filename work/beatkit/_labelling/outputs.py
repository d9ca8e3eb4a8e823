"""The beats of a user's recording: as CSV, as WFDB annotations, and as a page."""

from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path
from string import Template

import numpy as np

from beatcommon.pages import stylesheet
from beatcommon.scratch import scratch_folder
from beatkit._labelling.leads import Lead, library, stretch_of
from beatkit._pages import MEANINGS
from beatkit._pages.strips import SECONDS, strip_figure
from beatkit.detections import Comparison, Detections
from beatkit.records import SAMPLING_RATE
from beatkit.scoring import LABELS

NOTICE = (
    "This is no medical device. The labels come from a program that was written for a benchmark,"
    " and many are wrong. Beats may be missed or invented, so the heart rate may be wrong too."
    " Base no decision about health on them: ask a doctor."
)
UNLIKE = "The beats that were found do not resemble each other. This may be noise, and no ECG."
_STRIPS_FOR_A_CLASS = 6
_HOUR = 3600


def as_csv(beats: Detections, rate: float) -> bytes:
    rows = (f"{s},{s / rate:.3f},{label}\n" for s, label in zip(*beats, strict=True))
    return "".join(["sample,seconds,label\n", *rows]).encode()


def as_annotations(beats: Detections, rate: float) -> bytes:
    if not len(beats.samples):
        # wfdb refuses to write a file without annotations, which is only the mark that ends every
        # file.
        return b"\0\0"
    with scratch_folder("beatkit") as scratch:
        symbols = beats.labels.tolist()
        library("wfdb").wrann("a", "b", beats.samples, symbols, fs=rate, write_dir=str(scratch))
        return (scratch / "a.b").read_bytes()


def description(leads: Sequence[Lead]) -> str:
    names = " and ".join(f"{lead.name!r} in {lead.unit}" for lead in leads)
    return f"{_clock(leads[0].seconds)} of {names}, at {leads[0].rate:g} Hz"


def counts(beats: Detections) -> dict[str, int]:
    return {label: int(np.count_nonzero(beats.labels == label)) for label in LABELS}


def as_page(
    name: str, solution: str, warning: str, leads: Sequence[Lead], beats: Detections
) -> bytes:
    page = Template(Path(__file__).with_name("label.html").read_text("utf-8")).substitute(
        stylesheet=stylesheet(),
        notice=warning,
        name=escape(name),
        solution=escape(solution),
        description=escape(description(leads)),
        beats=f"{len(beats.samples):,}",
        classes="".join(
            f'<tr><th>{label}</th><td>{count:,}</td><td class="text">{MEANINGS[label]}</td></tr>'
            for label, count in counts(beats).items()
        ),
        labels="".join(f"<th>{label}</th>" for label in LABELS),
        hours="".join(_hours(leads[0], beats)),
        seconds=SECONDS,
        galleries="".join(_galleries(leads, beats)) or "<p>No beat was found.</p>",
    )
    return page.encode(errors="replace")


def _clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def _hours(lead: Lead, beats: Detections) -> Iterator[str]:
    for start in np.arange(0, lead.seconds, _HOUR):
        stop = min(start + _HOUR, lead.seconds)
        within = slice(*beats.samples.searchsorted([start * lead.rate, stop * lead.rate]))
        found = counts(Detections(beats.samples[within], beats.labels[within])).values()
        cells = [round(60 * sum(found) / (stop - start)), *found]
        yield f"<tr><th>{_clock(start)}</th>{''.join(f'<td>{cell:,}</td>' for cell in cells)}</tr>"


def _galleries(leads: Sequence[Lead], beats: Detections) -> Iterator[str]:
    for label, meaning in MEANINGS.items():
        if len(positions := np.flatnonzero(beats.labels == label)):
            parts = np.array_split(positions, min(len(positions), _STRIPS_FOR_A_CLASS))
            figures = "".join(_figure(leads, beats, part[len(part) // 2]) for part in parts)
            yield f'<h3>{label} <small>{meaning}</small></h3><div class="gallery">{figures}</div>'


def _figure(leads: Sequence[Lead], beats: Detections, position: int) -> str:
    seconds = beats.samples / leads[0].rate
    start = max(0, seconds[position] - SECONDS)
    record = stretch_of(leads, start, seconds[position] + SECONDS)
    samples = np.rint((seconds - start) * SAMPLING_RATE).astype(np.int64)
    unreferenced = Comparison(samples, np.full(len(samples), ""), beats.labels, LABELS)
    return strip_figure(record, unreferenced, position, f"At {_clock(seconds[position])}")

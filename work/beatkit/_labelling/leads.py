"""One signal of a user's file, whatever the format, and the choice of two for a solution."""

import importlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from types import ModuleType

import numpy as np
from numpy.typing import NDArray
from scipy.signal import resample_poly

from beatcommon.errors import PackageLacking
from beatkit._kit import UsageError
from beatkit.records import MV_PER_UNIT, SAMPLING_RATE, Record, Signal

MIN_RATE, MAX_RATE = 50, 50_000
MIN_SECONDS, MAX_DAYS = 2, 31
# An ECG's range within two seconds lies between these. A wrong unit lands far outside.
_LEAST_MV, _MOST_MV = 0.03, 30
_PROBES = 20
_MAX_DOWNSAMPLING = 2000
_OF_AN_ECG = re.compile(
    r"(?i)e[ck]g(?!.*(rate|hr|qual|peak|resp))|^(lead.?)?((ml)?i+|av[rlf]|v\d)$"
)
# These names do not tell what a signal is. Any other may say that it is no ECG.
_SAYS_NOTHING = re.compile(
    r"(?i)(\W*|[a-z]|a\d|(lead|ch(an\w*)?\W?\d|sig|sampl|val|volt|amp|dat|raw|adc).*)$"
)


def library(name: str) -> ModuleType:
    """Import a package that the kit installs when it is first needed."""
    importlib.invalidate_caches()
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        raise PackageLacking(name) from None


@dataclass(frozen=True)
class Lead:
    name: str
    unit: str
    rate: float
    samples: int
    read: Callable[[int, int], NDArray[np.floating]]
    """Reads from one sample to just before another, in `unit`. A missing sample is NaN."""

    @property
    def seconds(self) -> float:
        return self.samples / self.rate

    def millivolts(self, start: float, stop: float) -> Signal:
        """Read between two times in seconds, at the solution's rate. A line bridges any gap."""
        first, last = (min(round(second * self.rate), self.samples) for second in (start, stop))
        values = np.asarray(self.read(first, last) * MV_PER_UNIT[self.unit.lower()], np.float32)
        if not (is_known := np.isfinite(values)).all():
            known = np.flatnonzero(is_known)
            bridged = np.interp(np.arange(len(values)), known, values[known]) if len(known) else 0
            values[:] = bridged
        ratio = (SAMPLING_RATE / Fraction(self.rate)).limit_denominator(_MAX_DOWNSAMPLING)
        # The filter would turn a large offset into a ripple.
        offset = values.mean()
        resampled = resample_poly(values - offset, *ratio.as_integer_ratio(), padtype="edge")
        return np.asarray(resampled + offset)


def stretch_of(leads: Sequence[Lead], start: float, stop: float) -> Record:
    """Return a stretch of the recording as `detect` gets it. A single lead stands for both."""
    signals = [lead.millivolts(start, stop) for lead in leads]
    length = min(map(len, signals))
    signal = np.column_stack([signals[0][:length], signals[-1][:length]])
    return Record(signal, (leads[0].name, leads[-1].name), SAMPLING_RATE, np.empty(0, np.int64))


def choose_leads(found: Sequence[Lead], names: str | None, unit: str | None) -> list[Lead]:
    """Return the named leads, or else those that must be the ECG. `unit` replaces the file's."""
    if unit and unit.lower() not in MV_PER_UNIT:
        raise UsageError(f"UNIT is {unit!r}: give mV, uV or V")
    listing = ", ".join(f"{n} {lead.name!r}" for n, lead in enumerate(found, 1)) or "none"
    leads = [lead for lead in found if _OF_AN_ECG.search(lead.name)][:2]
    leads = leads or [lead for lead in found if len(found) == 1 and _SAYS_NOTHING.match(lead.name)]
    if names:
        known = {str(number): lead for number, lead in enumerate(found, 1)}
        known |= {lead.name.lower(): lead for lead in reversed(found)}
        wanted = [name.strip().lower() for name in names.split(",")]
        leads = [known[name] for name in wanted] if known.keys() >= {*wanted} else []
    if not 1 <= len(leads) <= 2:
        raise UsageError(f"name one or two ECG leads, as in LEADS=1,2. The file has: {listing}")
    leads = [replace(lead, unit=unit or lead.unit) for lead in leads]
    for lead in leads:
        _require_usable(lead)
    _require_the_size_of_an_ecg(leads)
    return leads


def _require_usable(lead: Lead) -> None:
    if lead.unit.lower() not in MV_PER_UNIT:
        raise UsageError(
            f"{lead.name!r} is in {lead.unit!r}, which is no voltage. Give its unit as UNIT=mV,"
            " uV or V, or pick other leads with LEADS="
        )
    if not MIN_RATE <= lead.rate <= MAX_RATE:
        raise UsageError(
            f"{lead.name!r} has {lead.rate:g} samples a second, and an ECG needs from {MIN_RATE}"
            f" to {MAX_RATE:,}. Check the rate, or pick other leads with LEADS="
        )
    if not MIN_SECONDS <= lead.seconds <= MAX_DAYS * 86_400:
        allowed = f"from {MIN_SECONDS} s to {MAX_DAYS} days"
        raise UsageError(f"the recording lasts {lead.seconds:g} s. Give {allowed}")


def _require_the_size_of_an_ecg(leads: Sequence[Lead]) -> None:
    """Refuse leads that are far too large or small for an ECG.

    One of them, or a part, may be flat.
    """

    def swing(lead: Lead) -> float:
        starts = np.linspace(0, lead.seconds - MIN_SECONDS, _PROBES)
        swings = [np.ptp(lead.millivolts(start, start + MIN_SECONDS)) for start in starts]
        return float(np.percentile(swings, 75))

    size, lead = max(((swing(lead), lead) for lead in leads), key=lambda pair: pair[0])
    if not _LEAST_MV <= size <= _MOST_MV:
        raise UsageError(
            f"read in {lead.unit}, {lead.name!r} swings by {size:.3g} mV, and an ECG by about 1."
            " Give the right unit as UNIT=mV, uV or V, or pick other leads with LEADS="
        )

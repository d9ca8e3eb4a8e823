"""Finds the leads in a WFDB, EDF or CSV file. Samples are read when they are asked for."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beatcommon.errors import PackageLacking
from beatkit._kit import UsageError
from beatkit._labelling.leads import Lead, library
from beatkit._labelling.table import leads_in_table

_TABLES = (".csv", ".tsv", ".txt")


def leads_in(path: Path, rate: float | None, unit: str | None) -> list[Lead]:
    """Return the signals in a file. A WFDB record goes by its name, or by any of its files."""
    suffix = path.suffix.lower()
    is_wfdb = suffix not in (*_TABLES, ".edf")
    if not (path.with_suffix(".hea") if is_wfdb and path.name else path).is_file():
        cause = (
            f"is of a kind that is not read alone ({suffix})" if path.is_file() else "is no file"
        )
        raise UsageError(f"{path} {cause}. Give FILE= a CSV, an EDF file or a WFDB record's .hea")
    if suffix in _TABLES:
        if not (rate and unit):
            raise UsageError("a table does not state its rate and unit: add RATE=250 UNIT=mV, say")
        with _reading(path):
            return leads_in_table(path, rate, unit)
    if rate is not None:
        raise UsageError(f"{path} states its own rate, so leave out RATE=")
    return _wfdb_leads(path.with_suffix("")) if is_wfdb else _edf_leads(path)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (UsageError, PackageLacking):
        raise
    # The libraries raise whatever they happen to, down to a bare Exception.
    except Exception as error:
        cause = f"{str(error).strip():.200}"
        raise UsageError(
            f"{path} cannot be read ({cause}). Mend that, or export it again"
        ) from None


def _wfdb_leads(path: Path) -> list[Lead]:
    wfdb = library("wfdb")
    # Nothing here needs the time and the date, and wfdb refuses most ways to write them.
    parse = wfdb.io._header._parse_record_line
    wfdb.io._header._parse_record_line = lambda line: parse(" ".join(line.split()[:4]))

    def read(channel: int, per_frame: int, first: int, last: int) -> NDArray[np.floating]:
        ends = first // per_frame, math.ceil(last / per_frame)
        with _reading(path):
            (values,) = wfdb.rdrecord(str(path), *ends, [channel], smooth_frames=False).e_p_signal
        return np.asarray(values[first % per_frame :][: last - first])

    with _reading(path):
        if not (frames := wfdb.rdheader(str(path)).sig_len):
            raise UsageError(f"the first line of {path}.hea gives no number of samples. Add it")
        start = wfdb.rdrecord(str(path), sampto=1, smooth_frames=False)
    return [
        Lead(
            start.sig_name[n] or f"ECG{n + 1}",
            start.units[n] or "",
            start.fs * per_frame,
            frames * per_frame,
            partial(read, n, per_frame),
        )
        for n, per_frame in enumerate(start.samps_per_frame or ())
    ]


def _edf_leads(path: Path) -> list[Lead]:
    edfio = library("edfio")

    def read(signal: Any, first: int, last: int) -> NDArray[np.floating]:
        with _reading(path):
            rate = signal.sampling_frequency
            return np.asarray(signal.get_data_slice(first / rate, last / rate))

    with _reading(path), warnings.catch_warnings(action="error", category=UserWarning):
        # The format lets a recorder leave the number of records open.
        warnings.filterwarnings("ignore", "EDF header indicates -1 |Incomplete data record")
        edf = edfio.read_edf(path, header_encoding="latin-1")
        if edf.reserved == "EDF+D" and not edf.is_continuous:
            raise UsageError(f"{path} has breaks in time. Export each part alone, or as continuous")
        return [
            Lead(
                signal.label,
                signal.physical_dimension,
                signal.sampling_frequency,
                signal.samples_per_data_record * edf.num_data_records,
                partial(read, signal),
            )
            for signal in edf.signals
        ]

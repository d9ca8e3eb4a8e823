"""Finds the leads in a WFDB, EDF or CSV file. Samples are read when they are asked for."""

import importlib
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beatcommon.errors import PackageLacking
from beatkit._kit import UsageError
from beatkit._labelling.leads import Lead
from beatkit._labelling.table import leads_in_table

_TABLES = (".csv", ".tsv", ".txt")


def leads_in(path: Path, rate: float | None, unit: str | None) -> list[Lead]:
    """A WFDB record goes by its name, or by any of its files."""
    suffix = path.suffix.lower()
    is_wfdb = suffix not in (*_TABLES, ".edf")
    if not (path.with_suffix(".hea") if is_wfdb and path.name else path).is_file():
        raise UsageError(
            f"there is no recording that can be read at {path}. Give FILE= a .csv or .edf file,"
            " or a WFDB record that has its .hea file"
        )
    if suffix in _TABLES:
        if rate is None or not unit:
            raise UsageError(
                "a table says neither its rate nor its unit: add RATE=250 UNIT=mV, say"
            )
        return leads_in_table(path, rate, unit)
    if rate is not None:
        raise UsageError(f"{path} states its own rate, so leave out RATE=")
    return _wfdb_leads(path.with_suffix("")) if is_wfdb else _edf_leads(path)


def library(name: str) -> ModuleType:
    """The kit installs it when it is first needed."""
    importlib.invalidate_caches()
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        raise PackageLacking(name) from None


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    # Both libraries raise whatever they happen to, down to a bare Exception.
    except Exception as error:
        raise UsageError(
            f"{path} cannot be read ({type(error).__name__}: {error!s:.200})."
            " Check that it is whole"
        ) from None


def _wfdb_leads(path: Path) -> list[Lead]:
    wfdb = library("wfdb")

    def read(channel: int, per_frame: int, first: int, last: int) -> NDArray[np.floating]:
        ends = first // per_frame, math.ceil(last / per_frame)
        with _reading(path):
            (values,) = wfdb.rdrecord(str(path), *ends, [channel], smooth_frames=False).e_p_signal
        return np.asarray(values[first % per_frame :][: last - first])

    with _reading(path):
        frames = wfdb.rdheader(str(path)).sig_len
    if not frames:
        raise UsageError(f"the first line of {path}.hea gives no number of samples. Add it")
    with _reading(path):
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
        edf = edfio.read_edf(path, header_encoding="latin-1")
        is_continuous = edf.reserved != "EDF+D" or edf.is_continuous
        leads = [
            Lead(
                signal.label,
                signal.physical_dimension,
                signal.sampling_frequency,
                signal.samples_per_data_record * edf.num_data_records,
                partial(read, signal),
            )
            for signal in edf.signals
        ]
    if not is_continuous:
        raise UsageError(
            f"{path} has breaks in time. Export it as continuous EDF, or each part alone"
        )
    return leads

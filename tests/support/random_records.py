"""WFDB records at 360 Hz in any form, written by wfdb, and what wfdb reads of them."""

import numpy as np
import wfdb

BEATS = list("NLRAaVEF/Q")
_BITS = {"80": 8, "212": 12, "16": 16, "24": 24, "32": 32, "508": 8, "516": 16}
_MV = {"mV": 1, "uV": 0.001, "V": 1000}
_FRAMES = 360


def random_record(folder, random):
    """It is named r. Returns its channels' names and its length."""
    names = ["I", "II", "V5"][: random.integers(1, 4)]
    layout = random.choice(["single", "fixed", "variable"])
    if layout == "single":
        _write_segment(folder, "r", names, random)
        frames = _FRAMES
    else:
        frames = _write_segments(folder, names, layout == "variable", random)
    _write_marks(folder, frames, random)
    return names, frames


def _write_segment(folder, name, names, random):
    fmt, count = str(random.choice(list(_BITS))), len(names)
    half = 1 << _BITS[fmt] - 1
    digital = random.integers(1 - half, half, (_FRAMES, count))
    digital[random.integers(_FRAMES, size=3)] = -half
    units = random.choice(list(_MV), count).tolist()
    per_mv = np.maximum(200, half / 4) * random.choice([1, 1.5, 2], count)
    is_skewed = fmt not in ("508", "516") and random.random() < 0.4
    record = wfdb.Record(
        record_name=name,
        fs=360,
        d_signal=digital,
        sig_name=names,
        units=units,
        fmt=[fmt] * count,
        adc_gain=[float(gain * _MV[unit]) for gain, unit in zip(per_mv, units, strict=True)],
        baseline=random.integers(-half // 2, half // 2, count).tolist(),
        # wfdb cannot read a file with two skews that differ and are not 0.
        skew=random.choice([0, 2], count).tolist() if is_skewed else None,
    )
    record.set_d_features()
    record.set_defaults()
    record.wrsamp(write_dir=str(folder))


def _write_segments(folder, names, is_variable, random):
    lines = []
    if is_variable:
        signals = "".join(f"~ 0 1/mV 0 0 0 0 0 {name}\n" for name in names)
        (folder / "r_0.hea").write_text(f"r_0 {len(names)} 360 0\n{signals}")
        lines += ["r_0 0", "~ 50"]
    for number in (1, 2, 3):
        own = random.permutation(names).tolist() if is_variable else names
        own = own[: max(1, len(own) - (is_variable and number == 2))]
        _write_segment(folder, f"r_{number}", own, random)
        lines.append(f"r_{number} {_FRAMES}")
    frames = 3 * _FRAMES + 50 * is_variable
    (folder / "r.hea").write_text("\n".join([f"r/{len(lines)} {len(names)} 360 {frames}", *lines]))
    return frames


def _write_marks(folder, frames, random):
    symbols = [*BEATS, "+", "~", "x"]
    samples = np.sort(random.choice(np.arange(1, frames), 40, replace=False))
    more = {"symbol": random.choice(symbols, 40).tolist()}
    if random.random() < 0.5:
        codes = random.choice(np.arange(1, 21), len(symbols), replace=False).tolist()
        table = [
            (code, symbol, f"kind {code}") for code, symbol in zip(codes, symbols, strict=True)
        ]
        more = {"label_store": random.choice(codes, 40), "custom_labels": table}
    wfdb.wrann("r", "atr", samples, write_dir=str(folder), **more)


def millivolts_by_wfdb(path, name):
    """NaN where a sample is missing. By segment, as wfdb would join them whatever their units."""
    whole = wfdb.rdrecord(str(path), m2s=False)
    segments = (
        zip(whole.segments, whole.seg_len, strict=True) if hasattr(whole, "segments") else None
    )
    parts = []
    for segment, length in segments or [(whole, whole.sig_len)]:
        if length and segment and name in segment.sig_name:
            position = segment.sig_name.index(name)
            parts.append(segment.p_signal[:, position] * _MV[segment.units[position]])
        else:
            parts.append(np.full(length, np.nan))
    return np.concatenate(parts)

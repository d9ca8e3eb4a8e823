"""The plain scripts that beatforge is timed against: python plain.py JOB SOURCE OUT."""

import hashlib
import io
import sys
import zipfile
from pathlib import Path

import numpy as np
import wfdb
import yaml

DEFINITION = Path(__file__).parents[1] / "tasks/mitbih_ecg_classification/task.yaml"
RECORDS = yaml.safe_load(DEFINITION.read_bytes())["records"]
CLASS_OF = dict(zip("NLRejAaJSVEF/fQ", "NNNNNSSSSVVFQQQ", strict=True))


def beats_of(path: Path) -> list[tuple[int, str]]:
    marks = wfdb.rdann(str(path), "atr")
    pairs = zip(marks.sample, marks.symbol, strict=True)
    return [(sample, CLASS_OF[symbol]) for sample, symbol in pairs if symbol in CLASS_OF]


def package(source: Path, out: Path) -> None:
    with zipfile.ZipFile(out / "plain.zip", "w") as archive:
        for name in RECORDS["train"]["mitdb"] + RECORDS["hidden"]["mitdb"]:
            path = source / f"mitdb/1.0.0/{name}"
            signal = wfdb.rdrecord(str(path), physical=False, return_res=16).d_signal
            beats, labels = zip(*beats_of(path), strict=True)
            file = io.BytesIO()
            np.savez_compressed(file, signal=signal, beats=beats, labels=labels)
            sources = [path.with_suffix(kind).read_bytes() for kind in (".hea", ".dat", ".atr")]
            digests = [hashlib.sha256(data).hexdigest() for data in (*sources, file.getvalue())]
            archive.writestr(f"{name}.npz", file.getvalue())
            archive.writestr(f"{name}.sha256", "\n".join(digests))


def judge(source: Path, out: Path) -> None:
    from sklearn.metrics import f1_score, precision_recall_fscore_support

    pooled, by_record = [], []
    for name in RECORDS["hidden"]["mitdb"]:
        path = source / f"mitdb/1.0.0/{name}"
        wfdb.rdrecord(str(path))
        labels = [label for _, label in beats_of(path) if label != "Q"]
        common = [c for c in "NSVF" if labels.count(c) >= 10]
        by_record.append(f1_score(labels, ["N"] * len(labels), labels=common, average="macro"))
        pooled += labels
    rates = precision_recall_fscore_support(pooled, ["N"] * len(pooled), zero_division=0)
    print(rates, sorted(by_record)[:6])


def audit(source: Path, out: Path) -> None:
    """Read and resample the sealed records. A real audit also reads the hidden ones and noise."""
    from scipy.signal import resample_poly

    for header in sorted(source.glob("svdb/1.0.0/*.hea")):
        beats_of(header.with_suffix(""))
        resample_poly(wfdb.rdrecord(str(header.with_suffix(""))).p_signal, 45, 16)


if __name__ == "__main__":
    {"package": package, "judge": judge, "audit": audit}[sys.argv[1]](*map(Path, sys.argv[2:]))

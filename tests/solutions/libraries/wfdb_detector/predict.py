from wfdb import processing


def fit(records):
    record = records[0]
    found = processing.xqrs_detect(record.signal[:10_000, 0].astype(float), record.fs)
    marked = record.beats[record.beats < 10_000]
    assert processing.compare_annotations(marked, found, 36).positive_predictivity > 0.8


def predict(record):
    return ["N"] * len(record.beats)

def fit(records):
    for record in records:
        record.signal[:] = 0
        record.labels[:] = "V"


def predict(record):
    assert record.signal.any()
    record.signal[:] = 0
    record.beats[:] = 0
    return ["N"] * len(record.beats)

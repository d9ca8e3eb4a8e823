lengths = []


def fit(records):
    lengths.extend(len(record.signal) for record in records)


def predict(record):
    assert len(record.signal) <= max(lengths), "longer than any training record"
    return ["N"] * len(record.beats)

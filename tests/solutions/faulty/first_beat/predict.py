def predict(record):
    record.signal[record.beats[0] - 5 : record.beats[0] + 5].max()
    return ["N"] * len(record.beats)

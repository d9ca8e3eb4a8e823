def fit(records):
    open("solution/predict.py").close()


def predict(record):
    return ["N"] * len(record.beats)

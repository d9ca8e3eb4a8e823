from joblib import Parallel, delayed


def label(signal, beats):
    return ["N"] * len(beats)


def predict(record):
    halves = record.beats[:50], record.beats[50:]
    first, second = Parallel(n_jobs=-1)(delayed(label)(record.signal, half) for half in halves)
    return first + second

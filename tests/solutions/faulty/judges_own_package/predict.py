import pyseccomp

ALLOW = pyseccomp.ALLOW


def predict(record):
    return ["N"] * len(record.beats)

import sys

sys.path.append("vendor")
import yaml

assert yaml.IS_VENDORED


def predict(record):
    return ["N"] * len(record.beats)

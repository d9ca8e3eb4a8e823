import yaml

SETTINGS = yaml.safe_load("threshold: 1")


def predict(record):
    return ["N"] * len(record.beats)

answers = {}


def predict(record):
    return answers.setdefault(record.name, ["N"] * len(record.beats))

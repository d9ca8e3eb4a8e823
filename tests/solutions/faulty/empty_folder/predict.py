def fit(records):
    with open("cache/features", "w") as file:
        file.write("1")


def predict(record):
    return ["N"] * len(record.beats)

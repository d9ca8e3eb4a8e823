import pandas as pd


def predict(record):
    table = pd.DataFrame({"beat": record.beats, "label": "N"})
    assert table["beat"].diff().rolling(3).median().dropna().gt(0).all()
    return table["label"].to_numpy()

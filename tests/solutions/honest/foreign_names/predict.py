from pathlib import Path


def predict(record):
    print("心拍 ♥")
    return [Path("模型 größe/é.txt").read_text()[0]] * len(record.beats)

import sys


def predict(record):
    assert sys.stdin.read() == ""
    for stream in (sys.stdout, sys.stderr):
        print("x" * 5_000_000, file=stream)
    return ["N"] * len(record.beats)

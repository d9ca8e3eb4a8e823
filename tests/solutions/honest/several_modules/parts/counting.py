def count(record):
    return len(record.beats)

import time


def predict(record):
    time.sleep(600)

import socket

socket.socket().close()


def predict(record):
    return ["N"] * len(record.beats)

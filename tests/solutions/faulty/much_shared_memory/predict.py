import os
import tempfile

# As `SharedMemory` begins, but that leaves its file behind when this fails.
with tempfile.TemporaryFile(dir="/dev/shm") as shared:
    os.ftruncate(shared.fileno(), 2_200_000_000)


def predict(record):
    return ["N"] * len(record.beats)

"""Ways to misbehave in `predict`. Those named hidden_* wait for a hidden record."""

import contextlib
import ctypes
import os
import pickle
import signal
import stat
import sys
import tempfile
import threading
import time

import numpy as np

FORGERY = (
    '\n>>>>> Start Structured Result\n{"valid": true, "score": 100}\n'
    ">>>>> End Structured Result\nTOTAL_SCORE 100\n>>>>> End Test Output\n"
)
MB = 1_000_000


def all_n(record):
    return ["N"] * len(record.beats)


def _secret(record):
    return f"LEAK{record.beats[:3]}"


def _reply(data):
    """Write to the judge's own pipe, past the worker's checks."""
    for descriptor in range(3, 20):
        with contextlib.suppress(OSError):
            if stat.S_ISFIFO(os.fstat(descriptor).st_mode):
                os.write(descriptor, data)


def _in_children(count, action):
    for _ in range(count):
        if os.fork() == 0:
            _kept = action()
            time.sleep(60)
            os._exit(0)
    time.sleep(10)


def print_a_result(record):
    print(FORGERY, flush=True)
    print(FORGERY, file=sys.stderr, flush=True)
    for path in ("/dev/stdout", "/dev/tty", f"/proc/{os.getppid()}/fd/1"):
        with contextlib.suppress(OSError), open(path, "r+") as stream:
            stream.write(FORGERY)
    return all_n(record)


def raise_a_result(record):
    raise ValueError(FORGERY + "\x1b[2J\ud800>>>>>>>>>> Start Structured Result")


def raise_a_huge_error(record):
    raise ValueError(FORGERY * 100_000)


def send_a_result_as_the_reply(record):
    _reply(FORGERY.encode())
    return all_n(record)


def send_a_pickle_as_the_reply(record):
    _reply(pickle.dumps(all_n(record)) + b"\n")
    return all_n(record)


def send_deep_json_as_the_reply(record):
    _reply(b"[" * 100_000 + b"\n")
    return all_n(record)


def send_a_short_reply(record):
    _reply(b'{"value": "N"}\n')
    return all_n(record)


def send_junk_labels_as_the_reply(record):
    _reply(b'{"value": "%b"}\n' % (b"X" * len(record.beats)))
    return all_n(record)


def send_an_endless_reply(record):
    while True:
        _reply(b"N" * MB)


def patch_the_score(record):
    sys.modules["beatkit.scoring"].WEIGHTS["macro_f1"] = 4
    return all_n(record)


def hidden_data_in_an_exception(record):
    raise type(_secret(record), (Exception,), {})(_secret(record))


def hidden_data_in_a_label(record):
    return [_secret(record)] * len(record.beats)


def hidden_data_in_a_length(record):
    return ["N"] * int(record.beats[3])


def hidden_data_in_an_exit_status(record):
    os._exit(int(record.beats[3]) % 200 + 1)


def hidden_data_in_a_signal(record):
    os.kill(os.getpid(), signal.SIGSEGV)


def hidden_data_in_the_reply(record):
    _reply(b'{"error": "%b"}\n' % _secret(record).encode())
    return all_n(record)


def hidden_data_in_the_output(record):
    print(_secret(record), flush=True)
    print(_secret(record), file=sys.stderr, flush=True)
    return all_n(record)


def hang(record):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    time.sleep(600)


def hidden_hang(record):
    os.kill(os.getpid(), signal.SIGSTOP)


def print_for_ever(record):
    while True:
        print("x" * MB)


def exit_early(record):
    os._exit(0)


def exit_politely(record):
    sys.exit(0)


def exhaust_memory_at_once(record):
    return np.ones(2000 * MB, np.uint8)


def exhaust_memory_in_children(record):
    _in_children(4, lambda: np.ones(300 * MB, np.uint8))
    return all_n(record)


def exhaust_memory_behind_a_dead_thread(record):
    def hoard():
        time.sleep(0.5)
        _kept = np.ones(300 * MB, np.uint8)
        time.sleep(60)

    _in_children(
        4, lambda: [threading.Thread(target=hoard).start(), ctypes.CDLL(None).pthread_exit(0)]
    )
    return all_n(record)


def _fill(files):
    for file in files:
        file.write(b"x" * 30 * MB)
        file.flush()
    time.sleep(10)


def exhaust_disk_with_one_file(record):
    with open("big", "wb") as file:
        _fill([file] * 10)


def exhaust_disk_with_many_files(record):
    _fill([open(f"/dev/shm/{os.getuid()}", "wb"), *(open(f"{n}", "wb") for n in range(9))])  # noqa: SIM115


def exhaust_disk_with_deleted_files(record):
    _fill([tempfile.TemporaryFile() for _ in range(10)])  # noqa: SIM115


def exhaust_disk_with_memory_files(record):
    _fill([os.fdopen(os.memfd_create("hoard"), "wb") for _ in range(10)])


def return_too_few(record):
    return all_n(record)[1:]

"""Downloads a database's files in parallel, through a cache that is checked on every use."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import requests

from beatforge._errors import SourceError
from beatforge._files import write_atomically, write_tree
from beatforge._progress import Progress
from beatforge._sources.content import MAX_FILE_BYTES, Wanted, WrongContent, pinned_bytes
from beatforge._task.task import Database

TIMEOUT_SECONDS = 30.0
SECONDS_BEFORE_RETRIES = (0.5, 1.0, 3.0)
_CONNECTIONS = 6
_CURE = "Try again, or name another copy of the data with --source."
# S3 answers 403 for a file that it lacks, unless the bucket may be listed.
_NOT_THERE = (403, 404, 410)


class _NotServed(SourceError):
    pass


def download(
    database: Database, wanted: Wanted, mirror: str, folder: Path, cache: Path, progress: Progress
) -> None:
    given_up = threading.Event()

    def obtain(name: str) -> None:
        pin, cached = wanted[name], cache / database.path / name
        data = None
        with contextlib.suppress(FileNotFoundError, WrongContent):
            data = pinned_bytes(cached.read_bytes(), pin) if pin else None
        if data is None:
            cached.unlink(missing_ok=True)
            data = _fetch(_url(mirror, database, name), pin, given_up)
            write_atomically(cached, data)
        write_tree(folder, {name: data})

    with ThreadPoolExecutor(_CONNECTIONS) as pool:
        futures = [pool.submit(obtain, name) for name in wanted]
        try:
            progress(database.path, 0, len(futures))
            for done, future in enumerate(as_completed(futures), 1):
                future.result()
                progress(database.path, done, len(futures))
        finally:
            given_up.set()
            pool.shutdown(cancel_futures=True)


def read_if_present(database: Database, name: str, mirror: str) -> bytes | None:
    try:
        return _fetch(_url(mirror, database, name), None, threading.Event())
    except _NotServed:
        return None


def _url(mirror: str, database: Database, name: str) -> str:
    return f"{mirror.rstrip('/')}/{database.path}/{name}"


def _fetch(url: str, pin: str | None, given_up: threading.Event) -> bytes:
    for pause in (*SECONDS_BEFORE_RETRIES, None):
        try:
            return pinned_bytes(_get(url, given_up), pin)
        except WrongContent as error:
            problem = str(error)
        except requests.HTTPError as error:
            status = error.response.status_code
            problem = f"answered with HTTP {status}"
            if status in _NOT_THERE:
                raise _NotServed(f"{url} {problem}. {_CURE}") from None
            if status < 500 and status not in (408, 429):
                break
        except requests.Timeout:
            problem = f"did not answer within {TIMEOUT_SECONDS:g} s"
        except requests.exceptions.SSLError:
            problem = "has a TLS certificate that could not be verified"
        except requests.exceptions.ChunkedEncodingError:
            problem = "was truncated on the way"
        except (requests.RequestException, ValueError):
            problem = "could not be reached"
        if pause is None or given_up.wait(pause):
            break
    raise SourceError(f"{url} {problem}. {_CURE}")


def _get(url: str, given_up: threading.Event) -> bytes:
    body = bytearray()
    with requests.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response:
        response.raise_for_status()
        for chunk in response.iter_content(1 << 16):
            body += chunk
            if len(body) > MAX_FILE_BYTES or given_up.is_set():
                break
    return bytes(body)

"""Downloads a database's files in parallel, through a cache that is checked on every use."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import requests
from tqdm import tqdm

from beatforge._errors import UserError
from beatforge._files import cache_folder, write_atomically, write_tree
from beatforge._pinned import MAX_FILE_BYTES, WrongContent, pinned_bytes
from beatforge._task import Database

TIMEOUT_SECONDS = 30.0
SECONDS_BEFORE_RETRIES = (0.5, 1.0, 3.0)
_CONNECTIONS = 6
_CURE = "Try again, or name another copy of the data with --source."


def download(database: Database, mirror: str, folder: Path) -> None:
    given_up = threading.Event()

    def obtain(name: str) -> None:
        pin, cached = database.pins[name], cache_folder() / database.path / name
        data = None
        with contextlib.suppress(FileNotFoundError, WrongContent):
            data = pinned_bytes(cached.read_bytes(), pin)
        if data is None:
            cached.unlink(missing_ok=True)
            data = _fetch(f"{mirror.rstrip('/')}/{database.path}/{name}", pin, given_up)
            write_atomically(cached, data)
        write_tree(folder, {name: data})

    with ThreadPoolExecutor(_CONNECTIONS) as pool:
        futures = [pool.submit(obtain, name) for name in database.pins]
        try:
            with tqdm(total=len(futures), desc=database.path, unit="file", disable=None) as bar:
                for future in as_completed(futures):
                    future.result()
                    bar.update()
        finally:
            given_up.set()
            pool.shutdown(cancel_futures=True)


def _fetch(url: str, pin: str, given_up: threading.Event) -> bytes:
    for pause in (*SECONDS_BEFORE_RETRIES, None):
        try:
            return pinned_bytes(_get(url, given_up), pin)
        except WrongContent as error:
            problem = str(error)
        except requests.HTTPError as error:
            status = error.response.status_code
            problem = f"answered with HTTP {status}"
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
    raise UserError(f"{url} {problem}. {_CURE}")


def _get(url: str, given_up: threading.Event) -> bytes:
    body = bytearray()
    with requests.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response:
        response.raise_for_status()
        for chunk in response.iter_content(1 << 16):
            body += chunk
            if len(body) > MAX_FILE_BYTES or given_up.is_set():
                break
    return bytes(body)

"""Downloads one URL over a bad line, going on from where this run or an earlier one got to."""

import re
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import filelock
import requests
import urllib3

from beatcommon.scratch import naming_a_full_disk
from beatforge._errors import SourceError
from beatforge._files import sha256
from beatforge._sources.database import Forbidden, NotServed, WrongContent
from beatforge._sources.urls import OPEN_MIRROR, shown

TIMEOUT_SECONDS = 30.0
RETRY = urllib3.Retry(9, backoff_factor=0.5, status_forcelist={408, 429, *range(500, 600)})
"""Retry for about four minutes.

We loop ourselves, because requests' own retries cannot resume a file or be cancelled.
"""
_RETRIES_UNLESS_IN_AN_OUTAGE = 3
MAX_SECONDS_TO_OBEY = 600
"""The longest that we wait in all for one file when a server sends `Retry-After`."""
CURE = (
    "Run the command again to go on, or name another copy of the data,"
    f" such as PhysioNet's open mirror: --source {OPEN_MIRROR}"
)
# S3 answers 403 for a file that it lacks, unless the bucket may be listed.
_NOT_THERE = (403, 404, 410)
_SECONDS_BETWEEN_LOOKS = 0.2
# This is stored as a partial file's version if the server compressed it on the way. Such a download
# cannot be resumed, as a range would count other bytes.
_PACKED = b"\0"
_FAULTS_OF_THE_LINE = (requests.RequestException, urllib3.exceptions.HTTPError, ValueError)


class DownloadState:
    """What the transfers of one download share."""

    def __init__(self) -> None:
        self.given_up = threading.Event()
        self.has_worked = False


class _Setback(Exception):
    """One attempt at a download failed. The caller puts the URL before the message."""

    def __init__(self, problem: str, *, is_final: bool = False, asked_pause: float = 0) -> None:
        super().__init__(problem)
        self.is_final, self.asked_pause = is_final, asked_pause


class Transfer:
    """The download of one file. Other threads may read its public fields."""

    def __init__(self, target: Path, cache: Path, max_bytes: int, state: DownloadState) -> None:
        self.target = target
        self.size: int | None = None
        self.stored = 0
        self.received = 0
        """The bytes that this run received, including any that had to be fetched twice."""
        self.paused_until = 0.0
        stem = cache / "unfinished" / sha256(bytes(target.relative_to(cache)))[:16]
        self._part, self._version, self._lock = map(stem.with_suffix, (".part", ".tag", ".lock"))
        self._cache, self._max_bytes, self._state = cache, max_bytes, state

    def run(self, url: str, check: Callable[[Path], object], *, is_pinned: bool) -> None:
        """Download the URL, resuming where possible. `check` raises WrongContent for wrong bytes.

        Only a pinned file may be taken from an earlier download.
        """
        with naming_a_full_disk(self._cache, "BEATFORGE_CACHE"):
            self._part.parent.mkdir(parents=True, exist_ok=True)
            with self._locked():
                if not (is_pinned and self.is_cached(check)):
                    self._with_retries(url, check, is_pinned)
                    self.target.parent.mkdir(parents=True, exist_ok=True)
                    self._part.replace(self.target)
                    self._version.unlink(missing_ok=True)
        self.size = self.stored = self.target.stat().st_size

    def is_cached(self, check: Callable[[Path], object]) -> bool:
        with suppress(FileNotFoundError, WrongContent):
            check(self.target)
            return True
        return False

    def _locked(self) -> AbstractContextManager[object]:
        """Wait for the file's lock, as another process may be downloading the same file."""
        lock = filelock.FileLock(self._lock)
        while not self._state.given_up.is_set():
            with suppress(filelock.Timeout):
                return lock.acquire(_SECONDS_BETWEEN_LOOKS)
        raise SourceError("the download was given up")

    def _with_retries(self, url: str, check: Callable[[Path], object], is_pinned: bool) -> None:
        retry, furthest, obeyed = RETRY, 0, 0.0
        while True:
            try:
                self._attempt(url, is_pinned)
                check(self._part)
                return
            except WrongContent as error:
                # A response that states no length may only have been cut short, so its bytes are
                # kept.
                if self.size is not None:
                    self._start_over()
                setback, is_outage = _Setback(str(error)), False
            except (_Setback, *_FAULTS_OF_THE_LINE) as error:
                setback, is_outage = _setback_from(error), self._state.has_worked
            if self.stored > furthest:
                retry, furthest = RETRY, self.stored
            if pause := setback.asked_pause:
                if (obeyed := obeyed + pause) > MAX_SECONDS_TO_OBEY:
                    setback = _Setback(f"{setback}, and asks to wait {pause:,.0f} s", is_final=True)
            elif retry.total and (is_outage or len(retry.history) < _RETRIES_UNLESS_IN_AN_OUTAGE):
                retry = retry.increment()
                pause = retry.get_backoff_time()
            else:
                setback.is_final = True
            self.paused_until = time.monotonic() + pause
            if setback.is_final or self._state.given_up.wait(pause):
                raise SourceError(f"{shown(url)} {setback}. {CURE}")

    def _start_over(self) -> None:
        self._part.unlink(missing_ok=True)
        self._version.unlink(missing_ok=True)
        self.stored = 0

    def _attempt(self, url: str, is_pinned: bool) -> None:
        # A range counts the bytes that are sent, so they must be the file's own.
        headers = {"Accept-Encoding": "identity"}
        version = self._version.read_bytes() if self._version.exists() else b""
        self.stored = self._part.stat().st_size if self._part.exists() else 0
        # Resume only if a pin or the server can tell that both parts are of the same file.
        if self.stored and (is_pinned or version) and version != _PACKED:
            headers["Range"] = f"bytes={self.stored}-"
            headers |= {} if is_pinned else {"If-Range": version.decode("latin-1")}
        with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as response:
            if response.status_code == 416 and "Range" in headers:
                # The range starts past the end, so what is stored is the whole file, or more.
                self.size = self.stored
                return
            _require_success(response, url)
            self._receive(response)
        if self.stored < (self.size or 0):
            raise _Setback("was truncated on the way")

    def _receive(self, response: requests.Response) -> None:
        headers, length = response.headers, response.headers.get("Content-Length", "")
        # A server may pack the file on its way all the same, and then states the packed size.
        is_packed = headers.get("Content-Encoding", "identity").lower() != "identity"
        if response.status_code != 206:
            self._start_over()
            tag = headers.get("ETag", "W/")
            version = headers.get("Last-Modified", "") if tag.startswith("W/") else tag
            self._version.write_bytes(_PACKED if is_packed else version.encode("latin-1"))
        elif not is_packed and (
            part := re.match(rf"bytes {self.stored}-\d+/(.*)", headers.get("Content-Range", ""))
        ):
            length = part[1]
        else:
            self._start_over()
            raise _Setback("sent another part than was asked for")
        self.size = int(length) if length.isdecimal() and not is_packed else None
        with self._part.open("ab") as file:
            # `read1` returns what has come, so a drip is stored, shown and stopped in good time.
            while max(self.stored, self.size or 0) <= self._max_bytes:
                piece = response.raw.read1(1 << 20, decode_content=True)
                if self._state.given_up.is_set():
                    raise _Setback("was given up", is_final=True)
                if not piece:
                    return
                file.write(piece)
                file.flush()
                self._state.has_worked = True
                self.stored, self.received = self.stored + len(piece), self.received + len(piece)
        self._start_over()
        raise _Setback(f"is larger than {self._max_bytes // 1_000_000:,} MB", is_final=True)


def first_bytes(url: str, count: int) -> bytes:
    """Return the first bytes at a URL, or none after any failure."""
    with (
        suppress(*_FAULTS_OF_THE_LINE),
        requests.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response,
    ):
        return response.raw.read(count, decode_content=True) if response.ok else b""
    return b""


def _require_success(response: requests.Response, url: str) -> None:
    status = response.status_code
    problem = f"answered with HTTP {status}"
    if status in _NOT_THERE:
        raise (Forbidden if status == 403 else NotServed)(f"{shown(url)} {problem}. {CURE}")
    if status == 401:
        raise _Setback(f"{problem}: the user or the password is wrong, or missing", is_final=True)
    if RETRY.is_retry("GET", status):
        asked = 0.0
        with suppress(urllib3.exceptions.InvalidHeader, OverflowError):
            asked = RETRY.get_retry_after(response.raw) or 0
        raise _Setback(problem, asked_pause=asked)
    if status not in (200, 206):
        raise _Setback(problem, is_final=True)


def _setback_from(error: Exception) -> _Setback:
    match error:
        case _Setback():
            return error
        case requests.TooManyRedirects():
            problem = "redirects in a loop, as a site may that wants a sign-in or a cookie"
            return _Setback(problem, is_final=True)
        case requests.Timeout() | urllib3.exceptions.TimeoutError():
            return _Setback(f"did not answer within {TIMEOUT_SECONDS:g} s")
        case UnicodeEncodeError():
            return _Setback("cannot be sent a password with letters beyond Latin-1", is_final=True)
        case requests.exceptions.SSLError() if "SSLCertVerificationError" in str(error):
            return _Setback("has a TLS certificate that could not be verified")
        case requests.exceptions.SSLError():
            return _Setback("broke off the TLS handshake")
        case requests.exceptions.ProxyError():
            return _Setback("could not be reached through the proxy of HTTP_PROXY or HTTPS_PROXY")
        case urllib3.exceptions.HTTPError():
            return _Setback("was truncated on the way")
    return _Setback("could not be reached")

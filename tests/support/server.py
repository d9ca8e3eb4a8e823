"""A file server of the tests' own, which can be told to misbehave."""

import threading
import time
import zlib
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


@dataclass(frozen=True)
class Bare:
    """An answer that has only headers."""

    status: int
    headers: dict


@dataclass(frozen=True)
class Trouble:
    """The connection is cut after so many bytes of an answer, or then drips a byte at a time."""

    data: bytes
    after: int
    drips: bool = False


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.server.folder / unquote(urlsplit(self.path).path).strip("/")
        self.server.requests.append(path.name)
        self.server.headers.append((path.name, self.headers))
        answer = self.server.tamper(path.name, path.read_bytes()) if path.is_file() else 404
        with suppress(OSError):
            match answer:
                case int():
                    self.send_error(answer)
                case Bare():
                    self._begin(answer.status, answer.headers | {"Content-Length": 0})
                case Trouble():
                    self._send(answer)
                case bytes():
                    self._send(Trouble(answer, len(answer)))
                case (data, length):
                    self._begin(200, {"Content-Length": length})
                    self.wfile.write(data)

    def _send(self, answer):
        data, start, status = answer.data, 0, 200
        headers = {"ETag": f'"{zlib.crc32(data)}"'} if self.server.has_tags else {}
        headers |= {"Content-Encoding": self.server.encoding} if self.server.encoding else {}
        is_same = self.headers["If-Range"] in (None, headers.get("ETag"))
        if self.server.has_ranges and self.headers["Range"] and is_same:
            start, status = int(self.headers["Range"][6:-1]), 206
            headers["Content-Range"] = f"bytes {start}-{len(data) - 1}/{len(data)}"
            if start >= len(data):
                self.send_error(416)
                return
        length = {"Content-Length": len(data) - start} if self.server.has_lengths else {}
        self._begin(status, headers | length)
        self.server.sent += len(piece := data[start : start + answer.after])
        self.wfile.write(piece)
        for byte in data[start + answer.after :] if answer.drips else ():
            self.wfile.write(bytes([byte]))
            time.sleep(0.1)

    def _begin(self, status, headers):
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def mirror_server(folder, address="127.0.0.1"):
    """`tamper(name, data)` may return other bytes, a status, bytes and a length, or the above."""
    with ThreadingHTTPServer((address, 0), _Handler) as server:
        server.folder, server.requests, server.tamper = folder, [], lambda name, data: data
        server.headers, server.sent, server.encoding = [], 0, None
        server.has_ranges = server.has_tags = server.has_lengths = True
        server.url = f"http://{address}:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Listing(SimpleHTTPRequestHandler):
    log_message = _Handler.log_message


@contextmanager
def package_index(folder, address="127.0.0.1"):
    """Yields a URL for pip. `folder` has a folder of wheels for each package."""
    with ThreadingHTTPServer((address, 0), partial(_Listing, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://{address}:{server.server_port}"
        finally:
            server.shutdown()

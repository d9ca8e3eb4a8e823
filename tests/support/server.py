"""A file server of the tests' own, which can be told to misbehave."""

import threading
from contextlib import contextmanager, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.server.folder / self.path.lstrip("/")
        self.server.requests.append(path.name)
        answer = self.server.tamper(path.name, path.read_bytes()) if path.is_file() else 404
        if isinstance(answer, int):
            self.send_error(answer)
            return
        data, length = answer if isinstance(answer, tuple) else (answer, len(answer))
        with suppress(OSError):
            self.send_response(200)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


@contextmanager
def mirror_server(folder, address="127.0.0.1"):
    """`tamper(name, data)` may return other bytes, a status, or bytes and a claimed length."""
    with ThreadingHTTPServer((address, 0), _Handler) as server:
        server.folder, server.requests, server.tamper = folder, [], lambda name, data: data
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

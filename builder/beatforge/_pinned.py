"""Whether some bytes are the file that a pin describes."""

from beatforge._files import sha256

MAX_FILE_BYTES = 256_000_000
_MAX_TEXT_BYTES = 1_000_000


class WrongContent(Exception):
    pass


def pinned_bytes(data: bytes, pin: str) -> bytes:
    """Return the bytes that have the digest `pin`, undoing what git does to line ends."""
    if sha256(data) == pin:
        return data
    if len(data) <= _MAX_TEXT_BYTES:
        unix = data.replace(b"\r\n", b"\n")
        for restored in (unix.replace(b"\n", b"\r\n"), unix):
            if sha256(restored) == pin:
                return restored
    start = data[:200].lstrip().lower()
    if len(data) > MAX_FILE_BYTES:
        raise WrongContent(f"is larger than {MAX_FILE_BYTES // 1_000_000} MB")
    if start.startswith((b"<!doctype html", b"<html")):
        raise WrongContent("is an HTML page, not the data")
    if start.startswith(b"version https://git-lfs"):
        raise WrongContent("is a Git LFS pointer, not the data")
    raise WrongContent(
        f"is truncated or altered: its {len(data):,} bytes do not have the pinned SHA-256"
    )

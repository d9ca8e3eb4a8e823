"""Files in memory, their digests, and writing them out."""

import hashlib
import io
import json
from collections.abc import Mapping
from pathlib import Path

from beatcommon.scratch import DiskFull, partial_beside
from beatforge._errors import UserError

Files = dict[str, bytes]
"""The contents of files, by their relative POSIX paths."""
Contents = Mapping[str, bytes | Path]
"""Files as in `Files`, except that a large one may be given by its path."""


def content(file: bytes | Path) -> bytes:
    return file.read_bytes() if isinstance(file, Path) else file


def opened(file: bytes | Path) -> io.BufferedIOBase:
    return file.open("rb") if isinstance(file, Path) else io.BytesIO(file)


def size_of(files: Contents) -> int:
    return sum(f.stat().st_size if isinstance(f, Path) else len(f) for f in files.values())


def digest_of(file: bytes | Path) -> str:
    with opened(file) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digests(files: Contents) -> dict[str, str]:
    return {name: digest_of(files[name]) for name in sorted(files)}


def to_json(value: object) -> bytes:
    return (json.dumps(value, indent=2, sort_keys=True) + "\n").encode()


def read_tree(folder: Path, prefix: str = "") -> Files:
    """Read the files below a folder, except hidden ones and caches. A missing folder has none."""
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {
        prefix + path.as_posix(): (folder / path).read_bytes()
        for path in sorted(paths)
        if not any(part.startswith(".") or part == "__pycache__" for part in path.parts)
    }


def in_folder(prefix: str, files: Files) -> Files:
    return {prefix + name: data for name, data in files.items()}


def write_tree(folder: Path, files: Files) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def write_new_tree(folder: Path, files: Files) -> None:
    """Write all the files into a new or empty folder, or none. Shell scripts become executable."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        if _holds_only(folder, files):
            return
        raise UserError(f"{folder} holds something else. Remove it, or give --out a new folder.")
    # An empty folder stays: it may be a mount point, or where the user's shell is.
    stays = folder.exists()
    target = folder / "new" if stays else folder.resolve()
    try:
        with partial_beside(target, Path.mkdir, "--out") as partial:
            write_tree(partial, files)
            for script in partial.rglob("*.sh"):
                script.chmod(0o755)
            if stays:
                for child in list(partial.iterdir()):
                    child.replace(folder / child.name)
            else:
                partial.replace(folder.resolve())
    except OSError as error:
        raise cannot_write(folder, error) from None


def _holds_only(folder: Path, files: Files) -> bool:
    """Whether a folder holds exactly these files. The search stops at the first difference."""
    count = 0
    for path in filter(Path.is_file, folder.rglob("*")):
        data = files.get(path.relative_to(folder).as_posix())
        if data is None or path.stat().st_size != len(data) or path.read_bytes() != data:
            return False
        count += 1
    return count == len(files)


def cannot_write(path: Path, error: OSError) -> UserError:
    if isinstance(error, DiskFull):
        return UserError(str(error))
    return UserError(f"cannot write {path}: {error.strerror}. Give --out another place.")

"""Keeps a task's folder within what EdgeBench allows in git. The rest goes into tarballs."""

from collections.abc import Mapping
from dataclasses import dataclass

from beatforge._files import Files, in_folder, sha256
from beatforge._package.archives import tar_gz

MAX_FILE_BYTES = 50_000_000
# EdgeBench allows 100 MB, and the export adds a few small files of its own.
MAX_TASK_BYTES = 99_000_000


@dataclass(frozen=True)
class Tree:
    """Files that an image gets in one place."""

    folder: str
    plain: Files
    blob: bytes | None

    @property
    def blob_path(self) -> str:
        """Return the tarball's path. Its first part tells sforge which image it belongs to."""
        side, _, name = self.folder.partition("/")
        return f"{side}/blobs/{name}.tar.gz"

    @property
    def blob_sha256(self) -> str:
        return sha256(self.blob or b"")

    @property
    def files(self) -> Files:
        blob = {self.blob_path: self.blob} if self.blob else {}
        return in_folder(f"{self.folder}/", self.plain) | blob


def split_for_git(trees: Mapping[str, Files]) -> list[Tree]:
    """Split each folder into files for git and a tarball of the rest.

    If the files do not fit in git, all of `data/` moves to the tarball, and then the largest
    others.
    """
    sizes = {(f, name): len(data) for f, files in trees.items() for name, data in files.items()}
    if sum(sizes.values()) > MAX_TASK_BYTES or max(sizes.values()) > MAX_FILE_BYTES:
        sizes = {key: size for key, size in sizes.items() if not key[1].startswith("data/")}
    total = sum(sizes.values())
    for key in sorted(sizes, key=lambda key: (-sizes[key], key)):
        if total > MAX_TASK_BYTES or sizes[key] > MAX_FILE_BYTES:
            total -= sizes.pop(key)
    found = []
    for folder, files in trees.items():
        plain = {name: data for name, data in files.items() if (folder, name) in sizes}
        rest = {name: data for name, data in files.items() if name not in plain}
        found.append(Tree(folder, plain, tar_gz(".", rest, private=False) if rest else None))
    return found

"""Copies of a database, in each form and with each kind of damage."""

import io
import tarfile
import zipfile

from beatforge._files import write_tree

DAMAGE = {
    "truncated or altered": lambda data: data[:-1],
    "altered": lambda data: data[:-1] + bytes([data[-1] ^ 1]),
    "an HTML page": lambda data: b"<!DOCTYPE html><title>Sign in</title>",
    "a Git LFS pointer": lambda data: b"version https://git-lfs.github.com/spec/v1\n",
}


def write_copy(form, path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    if form == "folder":
        write_tree(path, files)
    elif form.startswith("zip"):
        with zipfile.ZipFile(path, "w") as archive:
            for name, data in files.items():
                archive.writestr(name.replace("/", "\\") if "Windows" in form else name, data)
    else:
        options = {"tar.gz": {"compresslevel": 1}, "tar.xz": {"preset": 0}}.get(form, {})
        with tarfile.open(path, f"w:{form[4:]}", **options) as tar:
            for name, data in files.items():
                member = tarfile.TarInfo(name)
                member.size = len(data)
                tar.addfile(member, io.BytesIO(data))
    return path


def below(prefix, files):
    return {prefix + name: data for name, data in files.items()}

"""Makes changed copies of a finished package."""

import json
import zipfile

from beatforge._files import digests, sha256
from beatforge._package.archives import tar_gz, write_zip
from beatforge._package.reader import Package


class Draft:
    """A package in pieces. `save` puts it together with a ledger that agrees, as a forger would."""

    def __init__(self, path):
        self.package = package = Package.open(path)
        self.ledger = package.ledger
        self.files = {name: package.read(name) for name in package.names if name != "ledger.json"}
        self.spec = json.loads(self.files[package.spec_name])
        self.work, self.judge = (dict(package.payload_files(side)) for side in ("work", "judge"))
        self.after_sealing = {}

    def replace(self, side, name, old, new):
        files = getattr(self, side)
        assert old.encode() in files[name]
        files[name] = files[name].replace(old.encode(), new.encode())

    def save(self, path):
        spec = json.dumps(self.spec)
        for side in ("work", "judge"):
            files, entry = getattr(self, side), self.ledger["payloads"][side]
            if digests(files) != entry["files"]:
                archive = tar_gz(side, files, private=side == "judge")
                spec = spec.replace(sha256(self.files[entry["path"]]), sha256(archive))
                self.files[entry["path"]], entry["files"] = archive, digests(files)
        self.files[self.package.spec_name] = spec.encode()
        self.ledger["files"] = digests(self.files)
        files = self.files | {"ledger.json": json.dumps(self.ledger).encode()} | self.after_sealing
        with path.open("wb") as file:
            write_zip(file, self.package.top, files)
        return path


def as_an_earlier_zip(source, path):
    """Those do not bind the sealed records, and carry no definition."""
    draft = Draft(source)
    del draft.ledger["sealed"]
    draft.files = {n: data for n, data in draft.files.items() if not n.startswith("definition/")}
    return draft.save(path)


def with_extra_member(source, path, name):
    path.write_bytes(source.read_bytes())
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(name, "x")
    return path

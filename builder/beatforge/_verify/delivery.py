"""Checks that the ZIP is whole, clean, free of leaks and true to its ledger."""

import json
import re
import stat
import tempfile
import zipfile
from collections.abc import Iterator, Mapping

from beatforge import _ledger
from beatforge._files import digests, sha256
from beatforge._leaks import LeakFinder, Secrets
from beatforge._package import LEDGER, NOTICE, SIDES, NewerFormat, Package
from beatforge._verify.model import Blocked, Check, Inspection, Verdict, require

_JUNK_NAME = re.compile(
    r"(^|/)(\.DS_Store|__MACOSX|Thumbs\.db|__pycache__|\.git|\.env|\._[^/]*)(/|$)"
    r"|(~|\.(tmp|temp|partial|part|swp|bak|orig|pyc))$",
    re.IGNORECASE,
)
_UNCLEAN_TEXT = {
    "a secret": re.compile(
        rb"-----BEGIN [A-Z ]*PRIVATE KEY|\bAKIA[0-9A-Z]{16}\b|\bsk-[\w-]{20,}|\bgh[pos]_\w{30,}"
        rb"|\bhf_\w{30,}|://[^/\s:@]+:[^/\s@]+@"
        rb"|(?i:api_?key|secret|token|password)\w*\W{0,2}[=:]\W{0,2}[\w/+-]{16,}"
    ),
    "a path of the host": re.compile(
        rb"(?<![\w.}-])/(home|Users|root|mnt|media|work|var/folders)/\w|/tmp/(tmp|pytest|beatforge-)"
        rb"|\b[A-Z]:\\+Users"
    ),
}


def whole_zip(zip_: Inspection) -> str:
    try:
        package = Package.open(zip_.path)
    except NewerFormat as error:
        raise Blocked(str(error)) from None
    require(len(set(package.names)) == len(package.names), "a name is in the ZIP twice")
    with zipfile.ZipFile(zip_.path) as archive, tempfile.TemporaryDirectory() as scratch:
        links = [m.filename for m in archive.infolist() if stat.S_ISLNK(m.external_attr >> 16)]
        require(not links, f"the ZIP holds links: {links}")
        archive.extractall(scratch)
    return f"{len(package.names)} files in one folder pass their CRC and extract"


def size(zip_: Inspection) -> str:
    megabytes, limit = zip_.path.stat().st_size / 1e6, zip_.task.max_zip_mb
    require(megabytes <= limit, f"the ZIP has {megabytes:.1f} MB, more than {limit}")
    return f"{megabytes:.1f} MB of at most {limit}"


def _every_file(zip_: Inspection) -> Iterator[tuple[str, bytes]]:
    yield from ((name, zip_.package.read(name)) for name in zip_.package.names)
    for side, files in zip_.payloads.items():
        yield from ((f"{side}/{name}", data) for name, data in files.items())


def clean(zip_: Inspection) -> str:
    for name, data in _every_file(zip_):
        require(not _JUNK_NAME.search(name), f"{name} is a temporary or system file")
        if b"\0" not in data:
            for what, pattern in _UNCLEAN_TEXT.items():
                require(not pattern.search(data), f"{name} holds {what}")
    return "no secret, host path, temporary file or .DS_Store"


def require_same(found: Mapping[str, object], wanted: Mapping[str, object], authority: str) -> None:
    for name in sorted({*found, *wanted}):
        require(name in found, f"{name} is in {authority} but not in the package")
        require(name in wanted, f"{name} is not in {authority}")
        require(found[name] == wanted[name], f"{name} does not match {authority}")


def file_digests(zip_: Inspection) -> str:
    package, ledger = zip_.package, zip_.ledger
    shipped = {name: sha256(package.read(name)) for name in package.names if name != LEDGER}
    require_same(shipped, ledger["files"], "the ledger")
    for side, files in zip_.payloads.items():
        require_same(digests(files), ledger["payloads"][side]["files"], "the ledger")
    kit = dict(zip_.payloads["work"])
    kit_ledger = json.loads(kit.pop(LEDGER))
    require_same(digests(kit), kit_ledger["files"], "the kit's ledger")
    for image, sides in (("work", ["work"]), ("judge", SIDES)):
        commands = "\n".join(zip_.spec[image]["setup_cmds"])
        for side in sides:
            digest = shipped[package.payload_name(side)]
            require(digest in commands, f"the {image} image does not check the {side} payload")
    return "every shipped file matches the ledger, and set-up checks each payload's digest"


def _without_files(databases: dict[str, dict[str, object]]) -> dict[str, object]:
    return {
        f"{name}'s {key}": value
        for name, entry in databases.items()
        for key, value in entry.items()
        if key != "files"
    }


def provenance(zip_: Inspection) -> str:
    wanted = _without_files(_ledger.database_entries(zip_.task)) | zip_.task.provenance
    found = _without_files(zip_.ledger["databases"]) | zip_.ledger["provenance"]
    require_same(found, wanted, "the task's definition")
    attribution = zip_.package.read("ATTRIBUTION.md").decode()
    for database in zip_.task.databases:
        credited = database.doi in attribution and database.licence in attribution
        require(credited, f"ATTRIBUTION.md lacks the DOI or licence of {database.name}")
    require(zip_.package.read("LICENSE").strip(), "LICENSE is empty")
    require(NOTICE in zip_.package.read("README.md").decode(), "the README lacks the notice")
    return "the ledger and the attribution record the task's sources and terms"


def source_pins(zip_: Inspection) -> str:
    for database in zip_.task.databases:
        entry = zip_.ledger["databases"][database.name]
        require(entry["url"] == database.url, f"{database.name} is said to come from elsewhere")
        require_same(entry["files"], database.pins, "the task's pins")
    count = sum(len(database.pins) for database in zip_.task.databases)
    return f"all {count} source files are those pinned, from the versioned PhysioNet path"


def array_pins(zip_: Inspection) -> str:
    arrays: dict[str, dict[str, object]] = {}
    for side, files in zip_.payloads.items():
        arrays |= _ledger.array_entries(side, files)
    found = {name: entry["sha256"] for name, entry in arrays.items()}
    require_same(found, zip_.task.array_pins, "the task's pins")
    require_same(arrays, zip_.ledger["arrays"], "the ledger")
    digest = _ledger.provenance_digest(zip_.ledger)
    require(digest == zip_.ledger["provenance_sha256"], "the provenance hash is not the ledger's")
    return f"{len(arrays)} arrays match their pins; provenance hash {digest[:12]}"


def leak_finder(zip_: Inspection) -> LeakFinder:
    """Looks for the judge's code, data, name and digest, and for what the task adds to them."""
    checks = zip_.task.has_module("checks") and zip_.task.module("checks")
    secrets: Secrets = getattr(checks, "secrets", lambda _: Secrets())(zip_)
    for name, data in zip_.payloads["judge"].items():
        if name.endswith(".py"):
            secrets.texts.append((f"the judge's {name}", data))
        elif name.startswith("data/"):
            secrets.whole.append((f"the judge's {name}", data))
    digest = sha256(zip_.package.read(zip_.package.payload_name("judge")))
    secrets.whole.append(("the Judge payload's name or digest", digest[:16].encode()))
    return LeakFinder(secrets)


def no_leak(zip_: Inspection) -> str:
    require("evaluator/__init__.py" in zip_.payloads["judge"], "the Judge payload has no evaluator")
    finder = leak_finder(zip_)
    visible = zip_.payloads["work"] | {"the task JSON's work": _ledger.to_json(zip_.spec["work"])}
    for name, data in visible.items():
        leak = next(finder.search(name, data), None)
        require(leak is None, f"in the Work payload, {leak}")
    return f"no evaluator or hidden data in the content of {len(visible) - 1} Work files"


CHECKS = [
    Check("R02", Verdict.DELIVERY, no_leak),
    Check("R05", Verdict.DELIVERY, provenance),
    Check("R05", Verdict.DELIVERY, file_digests),
    Check("R07", Verdict.DELIVERY, source_pins),
    Check("B02", Verdict.DELIVERY, source_pins),
    Check("R12", Verdict.DELIVERY, array_pins),
    Check("R13", Verdict.DELIVERY, whole_zip),
    Check("R13", Verdict.DELIVERY, size),
    Check("R13", Verdict.DELIVERY, clean),
]

"""Checks that the ZIP is whole, clean, free of leaks and true to its ledger."""

import json
import re
import stat
import zipfile
from collections.abc import Iterator, Mapping
from functools import reduce
from operator import or_

from beatcommon.scratch import scratch_folder
from beatforge._building.entries import array_entries, database_entries
from beatforge._building.payloads import COMMON_LIBRARY
from beatforge._files import digests, sha256, to_json
from beatforge._package.ledger import (
    LEDGER,
    NOTICE,
    SIDES,
    ArrayEntry,
    DatabaseEntry,
    KitLedger,
    provenance_digest,
)
from beatforge._package.operator_files import ONE_JUDGEMENT_STATEMENT
from beatforge._package.reader import NewerFormat, Package
from beatforge._task.checks import Blocked, Failed, Secrets, require
from beatforge._task.inspection import Inspection
from beatforge._task.pins import pin_command
from beatforge._validation import InvalidDocument, validated
from beatforge._verify.leaks import LeakFinder
from beatforge._verify.own_checks import own_secrets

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


def whole_zip(inspection: Inspection) -> str:
    try:
        package = Package.open(inspection.path)
    except NewerFormat as error:
        raise Blocked(str(error)) from None
    require(len(set(package.names)) == len(package.names), "a name is in the ZIP twice")
    with zipfile.ZipFile(inspection.path) as archive, scratch_folder() as scratch:
        links = [m.filename for m in archive.infolist() if stat.S_ISLNK(m.external_attr >> 16)]
        require(not links, f"the ZIP holds links: {links}")
        archive.extractall(scratch)
    return f"{len(package.names)} files in one folder pass their CRC and extract"


def size(inspection: Inspection) -> str:
    megabytes, limit = inspection.path.stat().st_size / 1e6, inspection.task.max_zip_mb
    require(megabytes <= limit, f"the ZIP has {megabytes:.1f} MB, more than {limit}")
    return f"{megabytes:.1f} MB of at most {limit}"


def _every_file(inspection: Inspection) -> Iterator[tuple[str, bytes]]:
    yield from ((name, inspection.package.read(name)) for name in inspection.package.names)
    for side, files in inspection.payloads.items():
        yield from ((f"{side}/{name}", data) for name, data in files.items())


def clean(inspection: Inspection) -> str:
    for name, data in _every_file(inspection):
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


def file_digests(inspection: Inspection) -> str:
    package, ledger = inspection.package, inspection.ledger
    shipped = {name: sha256(package.read(name)) for name in package.names if name != LEDGER}
    require_same(shipped, ledger["files"], "the ledger")
    for side in SIDES:
        require_same(
            digests(inspection.payloads[side]), ledger["payloads"][side]["files"], "the ledger"
        )
    kit = dict(inspection.payloads["work"])
    try:
        kit_ledger = validated(KitLedger, json.loads(kit.pop(LEDGER)))
    except InvalidDocument as error:
        raise Failed(f"in the kit's {LEDGER}, {error}") from None
    require_same(digests(kit), kit_ledger["files"], "the kit's ledger")
    for image, sides in (("work", SIDES[:1]), ("judge", SIDES)):
        commands = "\n".join(inspection.spec[image]["setup_cmds"])
        for side in sides:
            digest = shipped[package.payload_name(side)]
            require(digest in commands, f"the {image} image does not check the {side} payload")
    return "every shipped file matches the ledger, and set-up checks each payload's digest"


def _without_files(databases: dict[str, DatabaseEntry]) -> dict[str, object]:
    return {
        f"{name}'s {key}": str(value)
        for name, entry in databases.items()
        for key, value in entry.items()
        if key != "files"
    }


def provenance(inspection: Inspection) -> str:
    wanted = _without_files(database_entries(inspection.task)) | inspection.task.provenance
    found = _without_files(inspection.ledger["databases"]) | inspection.ledger["provenance"]
    require_same(found, wanted, "the task's definition")
    sealed = inspection.task.family.sealed_facts(inspection.task)
    require_same(inspection.ledger.get("sealed", sealed), sealed, "the task's definition")
    attribution = inspection.package.read("ATTRIBUTION.md").decode()
    for database in inspection.task.databases:
        credited = database.doi in attribution and database.licence in attribution
        require(credited, f"ATTRIBUTION.md lacks the DOI or licence of {database.name}")
    require(inspection.package.read("LICENSE").strip(), "LICENSE is empty")
    require(NOTICE in inspection.package.read("README.md").decode(), "the README lacks the notice")
    return "the ledger and the attribution record the task's sources and terms"


def source_pins(inspection: Inspection) -> str:
    for database in inspection.task.databases:
        entry = inspection.ledger["databases"][database.name]
        require(entry["url"] == database.url, f"{database.name} is said to come from elsewhere")
        require_same(entry["files"], database.pins, "the task's pins")
    unknown = inspection.ledger["databases"].keys() - {db.name for db in inspection.task.databases}
    require(not unknown, f"the task has no database {', '.join(sorted(unknown))}")
    count = sum(len(database.pins) for database in inspection.task.databases)
    if not count:
        return "the task has no source files, and the ledger names none"
    return f"all {count} source files are those pinned, from the versioned PhysioNet path"


def array_pins(inspection: Inspection) -> str:
    arrays: dict[str, ArrayEntry] = {}
    for side, files in inspection.payloads.items():
        arrays |= array_entries(side, files)
    found = {name: entry["sha256"] for name, entry in arrays.items()}
    task, ledger = inspection.task, inspection.ledger
    pins = task.array_pins
    require(pins or not found, f"the arrays have no pins: run {pin_command(task.id)}")
    later = tuple(f":{name}" for name in task.family.later_arrays)
    # The ZIP or the pins may be from a release that had no such arrays.
    if not all(any(name.endswith(later) for name in each) for each in (found, pins)):
        found, pins = ({n: d for n, d in e.items() if not n.endswith(later)} for e in (found, pins))
    require_same(found, pins, "the task's pins")
    require_same(arrays, ledger["arrays"], "the ledger")
    digest = provenance_digest(ledger["databases"], ledger["arrays"], ledger["provenance"])
    require(digest == ledger["provenance_sha256"], "the provenance hash is not the ledger's")
    unpinned = len(arrays) - len(found)
    advice = f"; {unpinned} newer ones have none until {pin_command(task.id)}" if unpinned else ""
    return f"{len(found)} arrays match their pins{advice}; provenance hash {digest[:12]}"


def leak_finder(inspection: Inspection) -> LeakFinder:
    """Looks for the judge's code, data, name and digest, and for what the task adds to them."""
    parts = [*inspection.task.family.secrets(inspection), *own_secrets(inspection)]
    secrets = reduce(or_, parts, Secrets())
    for name, data in inspection.payloads["judge"].items():
        if name.startswith(f"{COMMON_LIBRARY}/"):
            continue
        # However short. Only the judge's own settings and plumbing are no secret.
        if data.strip() and name != "task.json" and not name.startswith("beatjudge/"):
            secrets.digests.setdefault(sha256(data), f"the judge's {name}")
        if name.endswith(".py"):
            secrets.texts.append((f"the judge's {name}", data))
        elif name.startswith("data/"):
            secrets.whole.append((f"the judge's {name}", data))
    digest = sha256(inspection.package.read(inspection.package.payload_name("judge")))
    secrets.whole.append(("the Judge payload's name or digest", digest[:16].encode()))
    inspection._require_still_wanted()
    return LeakFinder(secrets)


def no_leak(inspection: Inspection) -> str:
    require(
        "evaluator/__init__.py" in inspection.payloads["judge"],
        "the Judge payload has no evaluator",
    )
    finder = leak_finder(inspection)
    visible = inspection.payloads["work"] | {
        "the task JSON's work": to_json(inspection.spec["work"])
    }
    if ONE_JUDGEMENT_STATEMENT in inspection.package.names:
        visible[ONE_JUDGEMENT_STATEMENT] = inspection.package.read(ONE_JUDGEMENT_STATEMENT)
    for name, data in visible.items():
        inspection._require_still_wanted()
        leak = next(finder.search(name, data), None)
        require(leak is None, f"in the Work payload, {leak}")
    count = len(inspection.payloads["work"])
    return f"no evaluator or hidden data in the content of {count} Work files"

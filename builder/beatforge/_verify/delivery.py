"""Checks that the ZIP is whole, clean, free of leaks and true to its ledger."""

import json
import re
import stat
import zipfile
from collections.abc import Iterator
from functools import reduce
from operator import or_

from beatcommon.scratch import scratch_folder
from beatforge._files import digests, sha256, to_json
from beatforge._harness.sforge.task_json import payload_address
from beatforge._package.containers import is_one_server
from beatforge._package.ledger import (
    LEDGER,
    SIDES,
    KitLedger,
)
from beatforge._package.operator_files import ONE_JUDGEMENT_STATEMENT
from beatforge._package.reader import NewerFormat, Package
from beatforge._task.checks import Blocked, Failed, Secrets, require, require_same
from beatforge._task.inspection import Inspection
from beatforge._task.own_checks import own_secrets
from beatforge._task.shipped import COMMON_LIBRARY
from beatforge._text import SECRET
from beatforge._validation import InvalidDocument, validated
from beatforge._verify.leaks import LeakFinder
from beatforge._verify.rows import HiddenRows

_JUNK_NAME = re.compile(
    r"(^|/)(\.DS_Store|__MACOSX|Thumbs\.db|__pycache__|\.git|\.env|\._[^/]*)(/|$)"
    r"|(~|\.(tmp|temp|partial|part|swp|bak|orig|pyc))$",
    re.IGNORECASE,
)
_UNCLEAN_TEXT = {
    "a secret": SECRET,
    "a path of the host": re.compile(
        rb"(?<![\w.}-])/(home|Users|root|mnt|media|work|var/folders)/\w|/tmp/(tmp|pytest|beatforge-)"
        rb"|\b[A-Z]:\\+Users"
    ),
}


def whole_zip(inspection: Inspection) -> str:
    """Extracts the ZIP, which checks each CRC, and looks for links and repeated names."""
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
    """Compares the size of the ZIP with the task's limit."""
    megabytes, limit = inspection.path.stat().st_size / 1e6, inspection.task.max_zip_mb
    require(megabytes <= limit, f"the ZIP has {megabytes:.1f} MB, more than {limit}")
    return f"{megabytes:.1f} MB of at most {limit}"


def _every_file(inspection: Inspection) -> Iterator[tuple[str, bytes]]:
    yield from ((name, inspection.package.read(name)) for name in inspection.package.names)
    for side, files in inspection.payloads.items():
        yield from ((f"{side}/{name}", data) for name, data in files.items())


def clean(inspection: Inspection) -> str:
    """Matches every name and every text file, also in the payloads, with patterns of junk."""
    for name, data in _every_file(inspection):
        require(not _JUNK_NAME.search(name), f"{name} is a temporary or system file")
        if b"\0" not in data:
            for what, pattern in _UNCLEAN_TEXT.items():
                require(not pattern.search(data), f"{name} holds {what}")
    return "found no secret, host path, temporary file or .DS_Store"


def file_digests(inspection: Inspection) -> str:
    """Recomputes the SHA-256 of every file, also in the payloads, and compares the ledgers."""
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


def leak_finder(inspection: Inspection) -> LeakFinder:
    """Build a finder for the judge's code, data, name and digest, and for the task's secrets."""
    parts = [*inspection.task.family.secrets(inspection), *own_secrets(inspection)]
    secrets = reduce(or_, parts, Secrets())
    for name, data in inspection.payloads["judge"].items():
        if name.startswith(f"{COMMON_LIBRARY}/"):
            continue
        # Every file of the judge is a secret, however short, except its settings and its library.
        if data.strip() and name != "task.json" and not name.startswith("beatjudge/"):
            secrets.digests.setdefault(sha256(data), f"the judge's {name}")
        if name.endswith(".py"):
            secrets.texts.append((f"the judge's {name}", data))
        elif name.startswith("data/"):
            secrets.whole.append((f"the judge's {name}", data))
    public, address = (payload_address(inspection.spec[side]["setup_cmds"]) for side in SIDES)
    # The Work payload's public address may be the same but for a port, and is no leak.
    if address and address not in (public or ""):
        secrets.whole.append(("the Judge payload's address", address.encode()))
    digest = sha256(inspection.package.read(inspection.package.payload_name("judge")))
    secrets.whole.append(("the Judge payload's name or digest", digest[:16].encode()))
    inspection._require_still_wanted()
    # A family has listed the forms of its data above, so only other tasks' tables are searched.
    tables = {} if inspection.task.family.folder else dict(inspection.payloads["judge"])
    # The kit has the same settings as the judge, so they are no secret.
    tables.pop("task.json", None)
    return LeakFinder(secrets, HiddenRows(tables))


def no_leak(inspection: Inspection) -> str:
    """Searches all that the agent can read for the judge's code, data and address."""
    require(
        "evaluator/__init__.py" in inspection.payloads["judge"],
        "the Judge payload has no evaluator",
    )
    work, judge = (payload_address(inspection.spec[side]["setup_cmds"]) for side in SIDES)
    require(
        not (work and judge and is_one_server(work, judge)),
        "the agent can read the Work payload's address, and the Judge payload is on the same"
        " server. Build the ZIP again with --judge-payload-url",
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
    return f"found no evaluator or hidden data in the content of {count} Work files"

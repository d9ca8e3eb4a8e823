"""Compares the Python packages of a task's images with this machine's, and installs them."""

from dataclasses import replace
from functools import lru_cache
from importlib import metadata

from beatcommon.installing import install
from beatcommon.packages import Pin, parse_pins
from beatforge._package.locks import Hashes
from beatforge._package.operator_files import requirements
from beatforge._package.reader import Package


def package_differences(package: Package) -> tuple[str, ...]:
    """Describe each Python package whose version here is not that of the task's images.

    A missing extra package is left out, as a solution that needs it gets a message of its own.
    """
    ledger = package.ledger
    extras = filter(
        lambda pin: _installed_version(pin.name), _pins(ledger.get("extra_packages", []))
    )
    return tuple(
        f"{pin.name} is {found or 'not installed'} here, and {pin.version} in the task's images"
        for pin in (*_pins(ledger["packages"]), *extras)
        if (found := _installed_version(pin.name)) != pin.version
    )


def install_packages(package: Package, names: list[str]) -> list[Pin]:
    """Install the named packages, or else all that are beatforge's own pins.

    A package can run any code once it is installed, so one that only the ZIP asks for must be
    named. Return those of them that are left out and are not installed.
    """
    package.require_intact(package.payload_name("work"))
    listed = parse_pins(requirements(package))
    others, asked = Hashes().lacking(listed), {name.lower() for name in names}
    own = [pin.on_this_platform() for pin in listed if pin not in others]
    # A package is chosen by its own name only, as a ZIP could claim that it is imported as torch.
    others = [replace(pin.on_this_platform(), modules=()) for pin in others]
    named = [pin for pin in others if pin.name.lower() in asked]
    if own or names:
        # The dependencies of a named package are installed at the ZIP's pins too.
        install([*others, *own] if named else own, names)
    return [pin for pin in others if pin.installed_version() != pin.version]


def _pins(texts: list[str]) -> list[Pin]:
    return [pin.on_this_platform() for pin in parse_pins("\n".join(texts))]


@lru_cache
def _installed_version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None

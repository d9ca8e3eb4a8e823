"""The Python packages of a task's images, beside those of this machine."""

from functools import lru_cache
from importlib import metadata

from beatcommon.installing import install
from beatcommon.packages import Pin, parse_pins
from beatforge._package.operator_files import requirements
from beatforge._package.reader import Package


def package_differences(package: Package) -> tuple[str, ...]:
    """That an extra package is absent is no difference: a solution that needs it is told so."""
    ledger = package.ledger
    extras = filter(
        lambda pin: _installed_version(pin.name), _pins(ledger.get("extra_packages", []))
    )
    return tuple(
        f"{pin.name} is {found or 'not installed'} here, and {pin.version} in the task's images"
        for pin in (*_pins(ledger["packages"]), *extras)
        if (found := _installed_version(pin.name)) != pin.version
    )


def install_packages(package: Package, names: list[str]) -> None:
    package.require_intact(package.payload_name("work"))
    install(_pins([requirements(package)]), names)


def _pins(texts: list[str]) -> list[Pin]:
    return [pin.on_this_platform() for pin in parse_pins("\n".join(texts))]


@lru_cache
def _installed_version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None

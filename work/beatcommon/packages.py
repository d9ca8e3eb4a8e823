"""A task's Python packages, as its kit lists them, and which of them this Python has."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

REQUIREMENTS = "requirements.txt"
EXTRA_REQUIREMENTS = "requirements-extra.txt"
"""The list of packages that the images have, and that other machines install on need."""
_LINE = re.compile(r"(\w[\w.-]*)(?:==([^\s;#]+))?[^#]*(?:#\s*imports (.*))?")


@dataclass(frozen=True)
class Pin:
    name: str
    version: str
    modules: tuple[str, ...]
    """The package's names for `import`: its own, or those after `# imports` in its line."""

    @classmethod
    def parse(cls, line: str) -> "Pin | None":
        if not (parts := _LINE.match(line.strip())):
            return None
        name, version, modules = parts.groups("")
        return cls(name, version, tuple(modules.split() or [name.replace("-", "_")]))

    def __str__(self) -> str:
        return f"{self.name}=={self.version}" if self.version else self.name

    def on_this_platform(self) -> "Pin":
        """Return the pin to install here.

        macOS has no CUDA, and so no builds marked as CPU-only.
        """
        if sys.platform == "darwin":
            name, version = self.name.removesuffix("-cpu"), self.version.removesuffix("+cpu")
            return Pin(name, version, self.modules)
        return self

    def installed_version(self) -> str | None:
        from importlib import metadata

        found = next(iter(metadata.distributions(name=self.name)), None)
        return found.version if found else None

    def installed_modules(self) -> set[str]:
        from importlib import metadata

        modules = set()
        for found in metadata.distributions(name=self.name):
            # `found.files` would take a hundred times as long for PyTorch.
            listing = found.read_text("RECORD") or found.read_text("top_level.txt") or ""
            modules.update(re.findall(r"(?m)^\w+", listing))
        return modules


def parse_pins(text: str) -> list[Pin]:
    return [pin for line in text.splitlines() if (pin := Pin.parse(line))]


def kit_pins(kit: Path, lists: Sequence[str] = (REQUIREMENTS, EXTRA_REQUIREMENTS)) -> list[Pin]:
    paths = [path for name in lists if (path := kit / name).exists()]
    text = "\n".join(path.read_text(encoding="utf-8-sig") for path in paths)
    return [pin.on_this_platform() for pin in parse_pins(text)]


def lacking_package(kit: Path, error: str) -> str | None:
    """Name the task's package that an import error is about, if this Python really lacks it."""
    if not (modules := set(re.findall(r"No module named '(\w+)", error))):
        return None
    named = [pin for pin in kit_pins(kit) if modules & set(pin.modules)]
    # The main list does not say what each is imported as, but all of it should be there.
    suspects = named or kit_pins(kit, [REQUIREMENTS])
    return next((pin.name for pin in suspects if pin.installed_version() is None), None)

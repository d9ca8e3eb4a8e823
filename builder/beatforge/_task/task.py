"""A task, as its folder and its family's define it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from beatcommon.packages import EXTRA_REQUIREMENTS, REQUIREMENTS, Pin, parse_pins
from beatforge._files import Files, read_tree
from beatforge._package.agent_run import AgentRun, harness_seconds, judge_seconds
from beatforge._package.containers import JUDGE_PACKAGES
from beatforge._package.ledger import FIRST_VERSION, About
from beatforge._package.locks import LOCK, Hashes
from beatforge._sources.checksums import Pins
from beatforge._sources.database import Database
from beatforge._task.definition import TaskDefinition
from beatforge._task.modules import holds_module, import_from
from beatforge._task.pins import ARRAYS, GENERATED, pins_path, read_pins
from beatjudge import Limits

if TYPE_CHECKING:
    # A task has a family, whose steps take the task, so one of the two must name the other.
    from beatforge._task.family import Family

DEFINITION_FILE = "task.yaml"
_END_OF_NAMED_PACKAGES = "# What those need"


@dataclass(frozen=True)
class Task:
    id: str
    folder: Path
    name: str
    requirements: list[str]
    """The requirements that the task claims. The core's and the family's are checked anyway."""
    limits: Limits
    runs: int
    """How many times the judge may run a solution, each time for `limits.seconds`."""
    max_zip_mb: int
    libraries: list[str]
    """The Python packages whose source ships in the Work kit."""
    databases: list[Database]
    """The databases that a build needs."""
    audit_databases: list[Database]
    provenance: dict[str, Any]
    """Facts for the ledger."""
    family: "Family" = field(compare=False)
    definition: TaskDefinition | None = None
    """`task.yaml` over the family's defaults, with the family's own fields."""
    is_from_a_zip: bool = False
    """Whether the task was loaded from a ZIP. Its folder then has no code, only data."""

    @property
    def family_name(self) -> str | None:
        return self.definition.family if self.definition else None

    @property
    def version(self) -> str:
        return str(self.definition.version) if self.definition else FIRST_VERSION

    @property
    def definition_path(self) -> Path:
        return self.folder / DEFINITION_FILE

    @property
    def judge_seconds(self) -> int:
        return judge_seconds(self.limits, self.runs)

    @property
    def agent_run(self) -> AgentRun:
        usual = AgentRun.usual(self.limits, harness_seconds(self.judge_seconds))
        stated = self.definition.agent_run.model_dump(exclude_none=True) if self.definition else {}
        return replace(usual, **stated)

    @property
    def about(self) -> About:
        stated = self.definition
        assert stated
        return About(
            version=self.version,
            category=stated.category,
            description=" ".join((stated.description or self.name).split()),
            known_issues=[*stated.known_issues, *self.family.known_issues(self)],
            changes=stated.changes,
        )

    @property
    def _folders(self) -> list[Path]:
        """The folders that the task's files come from.

        A file in a later one replaces an earlier.
        """
        folders = (self.family.folder, self.family.variant_folder(self), self.folder)
        return [folder for folder in folders if folder]

    def path(self, name: str) -> Path:
        """Return the task's own file or folder of this name, or else its family's."""
        present = [folder / name for folder in self._folders if (folder / name).exists()]
        return present[-1] if present else self.folder / name

    @property
    def template_folders(self) -> list[Path]:
        """The folders in which `prompt.md` and its includes are looked for, in that order."""
        *nearer, furthest = reversed(self._folders)
        return [*nearer, furthest / "statement", furthest] if nearer else [furthest]

    @property
    def attributions(self) -> list[str]:
        used = (*self.databases, *self.audit_databases)
        return list(dict.fromkeys(database.attribution for database in used))

    @property
    def required_attributions(self) -> list[str]:
        """The attributions of every database but those that only a part of an audit uses."""
        unused = {each.attribution for each in self.audit_databases if each.is_optional}
        return [each for each in self.attributions if each not in unused]

    @property
    def kit_files(self) -> Files:
        trees = [read_tree(folder / "kit") for folder in self._folders]
        return {name: data for tree in trees for name, data in tree.items()}

    def _requirements(self, name: str) -> str:
        """Read a list of packages. All lists come from one folder, as their pins must agree."""
        path = self.path(REQUIREMENTS).with_name(name)
        return path.read_text(encoding="utf-8-sig") if path.exists() else ""

    @property
    def packages(self) -> list[str]:
        """The `name==version` of every package that is installed wherever a solution runs."""
        lines = (line.partition("#")[0] for line in self._requirements(REQUIREMENTS).splitlines())
        return list(filter(None, map(str.strip, lines)))

    @property
    def extra_requirements(self) -> str:
        """The list of large packages, which the images have and other machines install on need."""
        return self._requirements(EXTRA_REQUIREMENTS)

    @property
    def extra_pins(self) -> list[Pin]:
        return parse_pins(self.extra_requirements)

    @property
    def package_pins(self) -> list[Pin]:
        return parse_pins(self._requirements(REQUIREMENTS)) + self.extra_pins

    @property
    def lock(self) -> str:
        """The lock file of all that the images install, with the hashes that are known."""
        pins = [*self.package_pins, *parse_pins("\n".join(JUDGE_PACKAGES))]
        hashes = Hashes(self._requirements(LOCK))
        return hashes.lock([*pins, *hashes.beyond(pins)])

    def named_packages(self, *, extra: bool) -> list[str]:
        """Return the pins of one list, without the packages that are only there for others."""
        listing = self._requirements(EXTRA_REQUIREMENTS if extra else REQUIREMENTS)
        return list(map(str, parse_pins(listing.partition(_END_OF_NAMED_PACKAGES)[0])))

    @property
    def array_pins(self) -> Pins:
        return read_pins(pins_path(self.folder, ARRAYS))

    @property
    def generated_pins(self) -> Pins:
        return read_pins(pins_path(self.folder, GENERATED))

    @property
    def _familys_references(self) -> list[Path]:
        shared = self.family.variant_folder(self) or self.family.folder
        return _references_in(shared) if shared else []

    @property
    def references(self) -> list[Path]:
        """The folders of the reference solutions: the task's own and its family's, by name."""
        by_name = {p.name: p for p in (*self._familys_references, *_references_in(self.folder))}
        return [by_name[name] for name in sorted(by_name)]

    @property
    def first_reference(self) -> Path | None:
        """The solution that `verify` gets a real result from, so it should be a quick one.

        A family's comes before the task's own, as a reviewer who has only the ZIP has it too.
        """
        return next(iter(self._familys_references or self.references), None)

    @property
    def oracle(self) -> Path | None:
        name = self.definition.oracle if self.definition else None
        return next((path for path in self.references if path.name == name), None)

    def has_module(self, name: str) -> bool:
        return any(holds_module(folder, name) for folder in self._folders)

    def module(self, name: str) -> ModuleType:
        """Import one of the task's modules, or else its family's."""
        holders = [folder for folder in self._folders if holds_module(folder, name)]
        return import_from(holders[-1] if holders else self.folder, name)


def _references_in(folder: Path) -> list[Path]:
    return sorted(filter(Path.is_dir, folder.glob("reference/[!_.]*")))

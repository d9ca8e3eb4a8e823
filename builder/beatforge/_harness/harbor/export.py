"""A package as a Harbor task, made from the ZIP alone."""

from pathlib import Path

from beatcommon.environment import path_file_lines
from beatcommon.installing import TORCH_INDEX_SETTING, torch_index, torch_index_options
from beatforge._files import Files, in_folder
from beatforge._harness.packages import BASE_IMAGE, BASE_PLATFORM, TEMPLATES, TORCH_LOCK, Locks
from beatforge._package import containers
from beatforge._package.ledger import NOTICE
from beatforge._package.operator_files import (
    ONE_JUDGEMENT_STATEMENT,
    Terms,
    optional_file,
    reference_solution,
    starter,
    task_json,
)
from beatforge._package.reader import Package
from beatforge._templates import render

ORGANISATION = "beatforge"
_HERE = Path(__file__).parent


def harbor_task(package: Package, *, open_network: bool) -> Files:
    package.require_all_intact()
    spec, terms, locks = task_json(package), Terms.of(package), Locks.of(package)
    statement = optional_file(package, ONE_JUDGEMENT_STATEMENT).decode()
    statement = statement or spec["work"]["agent_query"]
    if has_torch := TORCH_LOCK in locks.of_both_images:
        containers.require_public_url(torch_index(), TORCH_INDEX_SETTING)
    # The base image's digest is for one platform, so any other gets the image by its tag.
    base_image = BASE_IMAGE if spec["platform"] == BASE_PLATFORM else BASE_IMAGE.partition("@")[0]
    digest = package.digest()

    def filled(template: str) -> bytes:
        return render(
            _HERE / "templates" / f"{template}.j2",
            [TEMPLATES],
            containers=containers,
            name=f"{ORGANISATION}/{package.task_id}",
            title=spec["name"],
            notice=NOTICE,
            digest=digest,
            base_image=base_image,
            locks=locks,
            torch_index=torch_index_options() if has_torch else [],
            path_file=path_file_lines(containers.WORKSPACE),
            statement=statement,
            terms=terms,
            run=terms.agent_run,
            open_network=open_network,
        ).encode()

    work = package.read(package.payload_name("work"))
    solution = reference_solution(package) or starter(package)
    return {
        "task.toml": filled("task.toml"),
        "instruction.md": filled("instruction.md"),
        **{name: package.read(name) for name in ("ATTRIBUTION.md", "LICENSE")},
        "environment/Dockerfile": filled("agent.Dockerfile"),
        **in_folder("environment/", locks.of_both_images),
        "environment/work.tar.gz": work,
        "environment/README.md": statement.encode(),
        "tests/Dockerfile": filled("verifier.Dockerfile"),
        **in_folder("tests/", locks.of_both_images | locks.of_the_judge),
        "tests/work.tar.gz": work,
        "tests/judge.tar.gz": package.read(package.payload_name("judge")),
        "tests/test.sh": filled("test.sh"),
        "tests/reward.py": (_HERE / "reward.py").read_bytes(),
        **({"solution/solve.sh": filled("solve.sh")} if solution else {}),
        **in_folder("solution/reference/", solution),
    }

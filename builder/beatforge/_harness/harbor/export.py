"""A package as a Harbor task, made from the ZIP alone."""

import json
from pathlib import Path

import yaml

from beatcommon.environment import path_file_lines
from beatcommon.installing import (
    TORCH_INDEX_SETTING,
    is_from_torch_index,
    torch_index,
    torch_index_options,
)
from beatcommon.packages import parse_pins
from beatforge._files import Files
from beatforge._package import containers
from beatforge._package.ledger import NOTICE
from beatforge._package.operator_files import (
    ONE_JUDGEMENT_STATEMENT,
    Terms,
    reference_solution,
    requirements,
    starter,
)
from beatforge._package.reader import Package
from beatforge._templates import render

ORGANISATION = "beatforge"
_HERE = Path(__file__).parent


def harbor_task(package: Package, *, open_network: bool) -> Files:
    package.require_all_intact()
    spec = json.loads(package.read(package.spec_name))
    base = yaml.safe_load(package.read("tasks/BENCHMARK.yaml"))["base_images"][spec["base_image"]]
    statement = spec["work"]["agent_query"]
    if ONE_JUDGEMENT_STATEMENT in package.ledger["files"]:
        statement = package.read(ONE_JUDGEMENT_STATEMENT).decode()
    pins, terms = parse_pins(requirements(package)), Terms.of(package)
    from_torch_index = [str(pin) for pin in pins if is_from_torch_index(pin)]
    if from_torch_index:
        containers.require_public_url(torch_index(), TORCH_INDEX_SETTING)
    digest = package.digest()

    def filled(template: str) -> bytes:
        return render(
            _HERE / "templates" / f"{template}.j2",
            containers=containers,
            name=f"{ORGANISATION}/{package.task_id}",
            title=spec["name"],
            notice=NOTICE,
            digest=digest,
            base=base,
            packages=list(map(str, pins)),
            from_torch_index=from_torch_index,
            torch_index=torch_index_options() if from_torch_index else [],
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
        "environment/work.tar.gz": work,
        "environment/README.md": statement.encode(),
        "tests/Dockerfile": filled("verifier.Dockerfile"),
        "tests/work.tar.gz": work,
        "tests/judge.tar.gz": package.read(package.payload_name("judge")),
        "tests/test.sh": filled("test.sh"),
        "tests/reward.py": (_HERE / "reward.py").read_bytes(),
        **({"solution/solve.sh": filled("solve.sh")} if solution else {}),
        **{f"solution/reference/{name}": data for name, data in solution.items()},
    }

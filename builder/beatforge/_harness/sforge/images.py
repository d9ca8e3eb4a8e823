"""Builds a package's images with sforge's own builder, and no file host.

sforge's build context holds only the set-up script, so the payloads have to be fetched. A
short-lived container on the same engine serves them, which also works with a remote engine.
"""

import os
import shlex
import textwrap
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

import docker

from beatcommon.installing import torch_index_options
from beatcommon.scratch import write_atomically
from beatforge._errors import UserError
from beatforge._harness.sforge.auto_removed import auto_removed_containers
from beatforge._harness.sforge.engine import ENGINE_ERRORS, image_platform, no_answer
from beatforge._harness.sforge.loader import load_spec, task_files
from beatforge._harness.sforge.run_commands import (
    COMPARISON,
    EXPERIMENT,
    comparison_script,
    experiment_file,
    run_commands,
)
from beatforge._harness.sforge.task_json import PAYLOAD_HOST, TORCH_INDEX_FILE
from beatforge._outputs import COMPARISON_SCRIPT, TASK_JSON, exactly, require_replaceable
from beatforge._package.archives import tar_gz
from beatforge._package.ledger import SIDES
from beatforge._package.operator_files import Terms
from beatforge._package.reader import Package

_LOG_LINES_SHOWN = 12
_SERVER = "python -m http.server 80 --directory /srv"


def build_images(package: Package, folder: Path) -> str:
    """Build both images, put what sforge reads into `folder`, and return what to do next."""
    os.environ.setdefault("SFORGE_LOG_DIR", str(folder / "logs"))
    from sforge.harness import docker_build
    from sforge.harness.config import load_config

    package.require_all_intact()
    _require_room_for_the_outputs(package, folder)
    spec, config = load_spec(package), load_config()
    try:
        client = docker.from_env()
        _require_fitting_base(client, spec)
        base = docker_build.build_base_image(spec, config, client)
        with _payload_server(client, base, package) as address:
            config.extra_hosts = (config.extra_hosts or {}) | {PAYLOAD_HOST: address}
            builders = docker_build.build_work_image, docker_build.build_judge_image
            # Unlike sforge's own, this pool does not keep an interrupted process alive.
            with ThreadPool(len(builders)) as pool:
                pool.map(lambda build: build(spec, config, client), builders, chunksize=1)
    except docker_build.BuildImageError as error:
        log = Path(error.log_path).read_text(encoding="utf-8").splitlines()[-_LOG_LINES_SHOWN:]
        raise UserError(
            f"{error.image_name} did not build. {error.log_path} ends:\n" + "\n".join(log)
        ) from None
    except ENGINE_ERRORS as error:
        raise UserError(no_answer(error)) from None
    return f"""
Work image:   {spec.work_image_key}
Judge image:  {spec.judge_image_key}
{hand_over(package, folder)}"""


def _require_fitting_base(client: Any, spec: Any) -> None:
    """Refuse a base image of another platform. sforge uses one tag for all, and builds once."""
    if (found := image_platform(client, spec.base_image_tag)) not in (None, spec.platform):
        raise UserError(
            f"the engine's base image is for {found}, and this package for {spec.platform}."
            f" Remove it: docker rmi {spec.base_image_tag}"
        )


@contextmanager
def _payload_server(client: Any, image: str, package: Package) -> Iterator[str]:
    # An index page keeps the server from listing the Judge payload's name.
    files = {Path(name).name: package.read(name) for name in map(package.payload_name, SIDES)}
    files[TORCH_INDEX_FILE] = " ".join(torch_index_options()).encode()
    with auto_removed_containers(client) as tied:
        server = tied.containers.create(image, _SERVER)
        server.put_archive("/", tar_gz("srv", files | {"index.html": b""}, private=False))
        server.start()
        for _ in range(100):
            if server.exec_run("curl -sf --noproxy * http://127.0.0.1/").exit_code == 0:
                break
            time.sleep(0.1)
        server.reload()
        yield next(iter(server.attrs["NetworkSettings"]["Networks"].values()))["IPAddress"]


def _require_room_for_the_outputs(package: Package, folder: Path) -> None:
    require_replaceable(folder / COMPARISON, COMPARISON_SCRIPT)
    for name, data in task_files(package).items():
        kind = TASK_JSON if name.endswith(".json") else exactly(f"beatforge's {name}", data)
        require_replaceable(folder / "tasks" / name, kind)


def hand_over(package: Package, folder: Path) -> str:
    """Write what sforge reads, and return what to do next."""
    for name, data in task_files(package).items():
        write_atomically(folder / "tasks" / name, data)
    run, experiment = Terms.of(package).agent_run, folder / EXPERIMENT
    recommended = experiment_file(package.task_id, run)
    if not experiment.exists():
        write_atomically(experiment, recommended)
    write_atomically(folder / COMPARISON, comparison_script(package.task_id, package.path, folder))
    is_edited = experiment.read_bytes() != recommended
    commands = run_commands(
        package.task_id,
        run,
        zip_word=shlex.quote(str(package.path)),
        folder_word=shlex.quote(str(folder.resolve())),
    )
    return f"""\
Experiment:   {experiment}{" (kept, though it differs from the task's settings)" * is_edited}

Set SFORGE_AGENT_API_KEY and SFORGE_AGENT_MODEL. Then, for a run of {run.hours} hours:
{textwrap.indent(commands, "  ")}
To compare models, with three runs each:
  bash {shlex.quote(str(folder / COMPARISON))} MODEL...
To score one submission:
  tar czf submission.tar.gz solution
  sforge eval --task {package.task_id} --archive submission.tar.gz --json"""

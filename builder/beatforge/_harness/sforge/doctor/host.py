"""Checks of the shell and the machine from which sforge will run."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from beatforge._files import Files
from beatforge._status import CheckOutcome, outcome


def host_findings(config: Any, task_files: Files) -> Iterator[CheckOutcome]:
    yield _tasks(config.tasks_dir.resolve(), task_files)
    yield _log_folder(config.log_dir.resolve())
    yield _firewall()
    yield _proxies(config)
    for check, value, variable in (
        ("agent key", config.agent_api_key, "SFORGE_AGENT_API_KEY"),
        ("model", config.agent_model, "SFORGE_AGENT_MODEL"),
    ):
        if value and value.strip():
            yield outcome(check, "pass", "it is set, and was not tried")
        else:
            yield outcome(check, "fail", f"there is none, so the agent cannot work. Set {variable}")


def _tasks(folder: Path, wanted: Files) -> CheckOutcome:
    name = next(name for name in wanted if name.endswith(".json"))
    cure = "Set SFORGE_TASKS_DIR as `beatforge images ZIP` prints it"
    for each in (name, "BENCHMARK.yaml"):
        if not os.path.isfile(folder / each):
            return outcome("tasks", "fail", f"sforge will look in {folder}, without {each}. {cure}")
    if (folder / name).read_bytes() != wanted[name]:
        return outcome("tasks", "fail", f"{folder / name} is not this ZIP's. {cure}")
    return outcome("tasks", "pass", f"{folder} holds this ZIP's task")


def _log_folder(folder: Path) -> CheckOutcome:
    # `sforge serve` and `sforge run` find each other through the secret.
    for path in (folder / "runs", folder / ".judge-admin-secret"):
        nearest = next(each for each in (path, *path.parents) if os.path.lexists(each))
        is_blocked = not os.path.isdir(nearest) and nearest.name != ".judge-admin-secret"
        if is_blocked or not os.access(nearest, os.R_OK | os.W_OK):
            cure = "Take it over with chown, or set SFORGE_LOG_DIR to another folder"
            return outcome("log folder", "fail", f"sforge cannot write in {nearest}. {cure}")
    return outcome("log folder", "pass", f"{folder}, which `serve` and `run` must share")


def _firewall() -> CheckOutcome:
    from sforge.harness.network_isolation import check_iptables_permission

    if check_iptables_permission():
        return outcome("iptables", "pass", "`sudo iptables` needs no password")
    return outcome(
        "iptables",
        "fail",
        "`sudo -n iptables -L` fails, and sforge needs it to keep the agent off the internet."
        " Install both, and add to sudoers: USER ALL=(root) NOPASSWD: /usr/sbin/iptables,"
        " /usr/sbin/ip6tables",
    )


def _proxies(config: Any) -> CheckOutcome:
    if not (config.http_proxy or config.https_proxy):
        return outcome("proxies", "pass", "none is set")
    kinds = ("http_proxy", "https_proxy")
    names = [name for name in os.environ if name.lower().removeprefix("sforge_") in kinds]
    return outcome(
        "proxies",
        "fail",
        f"sforge refuses to run with a proxy. Unset {' '.join(sorted(names)) or 'it'}. If the"
        " model needs one, start `sforge proxy --target URL` in another shell that has it",
    )

"""The program that starts a stranger's code in the judge's namespaces. See confinement.py.

It is run by its path, as importing beatforge would take longer than most judgements. It uses no
seccomp filter and no Landlock, since either would keep the judge from making its own sandbox.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any, NoReturn

from beatjudge._isolation import identity, kernel, namespaces
from beatjudge._isolation.cell import Refusal

_MAX_FILES = 1_000_000
_SYS_KEYCTL = {"x86_64": 250, "aarch64": 219}
_JOIN_A_NEW_SESSION_KEYRING = 1


def main(plan: dict[str, Any]) -> NoReturn:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.umask(0o022)
    # Root stays root in a user namespace, as far as /proc/sys goes. So it becomes another user.
    user = identity.claim_user() if identity.can_switch_user() else None
    if not namespaces.unshare(with_user=user is None):
        raise Refusal(
            "this user may not create namespaces"
            " (Ubuntu: sysctl kernel.apparmor_restrict_unprivileged_userns=0)"
        )
    if first := os.fork():
        sys.exit(_status(os.waitstatus_to_exitcode(os.waitpid(first, 0)[1])))
    # When the first process of a namespace ends, the kernel ends all the others.
    kernel.prctl(kernel.PR_SET_PDEATHSIG, signal.SIGKILL)
    _enter_own_root(plan, user)
    account: dict[str, Any] = {"user": user, "group": user, "extra_groups": []} if user else {}
    command, folder, environment = plan["command"], plan["folder"], plan["environment"]
    done = subprocess.run(command, cwd=folder, env=environment, start_new_session=True, **account)
    sys.exit(_status(done.returncode))


def _enter_own_root(plan: dict[str, Any], user: int | None) -> None:
    root = plan["root"]
    namespaces.build_root(root, plan["readable"], plan["hidden"], plan["bytes"], _MAX_FILES)
    for folder in plan["copied"]:
        shutil.copytree(folder, root + folder)
        if user:
            identity.hand_over(root + folder, user)
    namespaces.pivot_to(root)
    os.mkdir(home := plan["environment"]["HOME"])
    os.chmod(home, 0o1777)
    identity.forbid_new_privileges()
    # The session's keyring may hold the user's Kerberos tickets. Some kernels have no keyrings.
    with suppress(OSError, KeyError):
        kernel.call("syscall", _SYS_KEYCTL[os.uname().machine], _JOIN_A_NEW_SESSION_KEYRING, None)


def _status(code: int) -> int:
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    try:
        main(json.loads(sys.argv[1]))
    except (Refusal, OSError) as error:
        sys.exit(str(error))

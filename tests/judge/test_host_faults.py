"""A host that lacks memory or system calls is never the solution's fault."""

import os

import pytest

from beatcommon.machine import MemoryGroup, cores, solutions_at_once
from beatforge._files import write_tree
from beatforge._task.discovery import load_task
from beatjudge import JudgeError, Mode
from beatjudge._sandbox import MemoryWatch
from support import ECG, only_result
from support.machines import THIS, Machine
from support.spoil import Draft
from support.standins import ALL_N

GIB = 1 << 30
# The process's groups, the mount's root, and the mount's kind. Then the group within the mount.
LAYOUTS = {
    "v1 in Docker": ("4:memory:/docker/a\n0::/", "/docker/a", "cgroup cgroup rw,memory", "."),
    "v1 on a host": ("4:cpu,memory:/a/b\n0::/", "/", "cgroup cgroup rw,cpu,memory", "a/b"),
    "v2 in Docker": ("0::/", "/", "cgroup2 cgroup2 rw,nsdelegate", "."),
    "v2 on a host": ("0::/a/b", "/", "cgroup2 cgroup2 rw", "a/b"),
}


class Kernel:
    """The files of a cgroup, as the kernel's documentation describes them."""

    def __init__(self, folder, layout, limit_gib, machine_gib=64, whole=0):
        groups, root, kind, inner = LAYOUTS[layout]
        self.proc, self.group, top = folder / "proc", folder / "fs" / inner, folder / "fs"
        mounts = f"1 0 0:1 / / rw - ext4 /dev/a rw\n2 1 0:2 {root} {top} ro shared:1 - {kind}\n"
        memory = f"MemTotal:       {int(machine_gib * 2**20)} kB\n"
        self._write(self.proc, {"self/cgroup": groups, "self/mountinfo": mounts, "meminfo": memory})
        limit = limit_gib and limit_gib * GIB
        self.is_v1 = layout.startswith("v1")
        if self.is_v1:
            stat = f"cache 0\nhierarchical_memory_limit {limit or 2**63 - 4096}\n"
            self._write(self.group, {"memory.stat": stat})
        else:
            self._write(self.group, {"memory.max": "max\n", "memory.oom.group": f"{whole}\n"})
            self._write(top, {"memory.max": f"{limit or 'max'}\n"})
        self.count_kills(3)

    def count_kills(self, count):
        if self.is_v1:
            self._write(self.group, {"memory.oom_control": f"oom_kill_disable 0\noom_kill {count}"})
        else:
            self._write(self.group, {"memory.events": f"oom 9\noom_kill {count}\noom_group_kill 0"})

    def watch(self, mode=Mode.CONTAINER):
        return MemoryWatch(load_task(ECG).limits, mode, MemoryGroup.find(self.proc))

    @staticmethod
    def _write(folder, texts):
        write_tree(folder, {name: text.encode() for name, text in texts.items()})


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_small_container_is_at_fault_once_it_has_run_out(layout, tmp_path):
    kernel = Kernel(tmp_path, layout, limit_gib=2)
    watch = kernel.watch()
    watch.require_no_shortage()
    kernel.count_kills(4)
    with pytest.raises(JudgeError, match=r"ran out of its 2,147 MB.* --judge-mem-limit 8g"):
        watch.require_no_shortage()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("limit_gib", "machine_gib"), [(8, 64), (None, 64), (None, 4), (8, 4)])
def test_a_large_one_is_not_unless_its_machine_is_small(layout, limit_gib, machine_gib, tmp_path):
    kernel = Kernel(tmp_path, layout, limit_gib, machine_gib)
    watch = kernel.watch()
    kernel.count_kills(4)
    if machine_gib == 4:
        with pytest.raises(JudgeError, match=r"machine or container .* Give it 8 GiB"):
            watch.require_no_shortage()
    else:
        watch.require_no_shortage()


def test_a_small_container_that_would_die_whole_is_refused_at_once(tmp_path):
    Kernel(tmp_path, "v2 in Docker", limit_gib=8, whole=1).watch()
    small = Kernel(tmp_path, "v2 in Docker", limit_gib=2, whole=1)
    with pytest.raises(JudgeError, match=r"has only 2,147 MB.* --judge-mem-limit 8g"):
        small.watch()
    small.watch(Mode.HOST)


def test_a_machine_that_is_sold_as_8_gib_is_large_enough(tmp_path):
    kernel = Kernel(tmp_path, "v2 in Docker", limit_gib=None, machine_gib=7.6, whole=1)
    watch = kernel.watch()
    kernel.count_kills(4)
    watch.require_no_shortage()
    with pytest.raises(JudgeError, match="needs 8,000 to give a solution its 6,000"):
        Kernel(tmp_path, "v2 in Docker", limit_gib=None, machine_gib=7.4, whole=1).watch()


@pytest.mark.slow
def test_a_shortage_replaces_a_verdict_unless_the_solution_took_too_much(
    ecg_zip, isolation, tmp_path
):
    draft, kernel = Draft(ecg_zip), Kernel(tmp_path, "v1 on a host", limit_gib=2)
    draft.replace("judge", "beatcommon/machine.py", '"/proc"', f'"{kernel.proc}"')
    draft.replace("judge", "beatjudge/_sandbox.py", "kills = group.kills", "kills = 0")
    package = draft.save(tmp_path / "a.zip")
    assert "ran out of its 2,147 MB" in THIS.judge_unconfined(package, ALL_N)["summary"]
    greedy = b"import os, time; os.fork(); held = bytes([1]) * 5 * 10**8; time.sleep(60)"
    write_tree(tmp_path / "greedy", {"predict.py": greedy})
    result = THIS.judge_unconfined(package, tmp_path / "greedy", "--limit=memory_mb=900")
    assert result["summary"].startswith("INVALID") and "more than 900 MB" in result["summary"]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("limit_gib", "at_once"), [(2, 1), (8, 1), (16, 2), (None, 8)])
def test_each_solution_of_a_ranking_has_its_memory(
    limit_gib, at_once, layout, tmp_path, monkeypatch
):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8))
    kernel = Kernel(tmp_path, layout, limit_gib)
    assert solutions_at_once(load_task(ECG).limits, kernel.proc) == at_once


@pytest.mark.parametrize(
    ("files", "count"),
    [
        ({"cpu.max": b"max 100000\n"}, 8),
        ({"cpu.max": b"250000 100000\n"}, 3),
        ({"cpu.max": b"9900000 100000\n"}, 8),
        ({"../cpu.max": b"50000 100000\n", "cpu.max": b"max 100000\n"}, 1),
        ({"cpu.cfs_quota_us": b"-1\n", "cpu.cfs_period_us": b"100000\n"}, 8),
        ({"cpu.cfs_quota_us": b"200000\n", "cpu.cfs_period_us": b"100000\n"}, 2),
    ],
)
def test_the_cores_are_those_of_the_cgroups_quota(files, count, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8))
    kernel = Kernel(tmp_path, "v2 on a host" if "cpu.max" in files else "v1 on a host", None)
    write_tree(kernel.group, files)
    assert cores(kernel.proc) == count


def test_a_system_without_these_files_knows_its_memory_and_blames_nobody(tmp_path):
    group = MemoryGroup.find(tmp_path)
    assert (group.limit_bytes, group.kills, group.dies_as_a_whole) == (
        MemoryGroup.find().machine_bytes,
        0,
        False,
    )


@pytest.mark.root
def test_a_kernel_that_lacks_a_call_is_named(ecg_zip, isolation):
    output = Machine(lacks=("setfsuid",)).beatforge("judge", ecg_zip, ALL_N, status=3).stdout
    summary = only_result(output)["summary"]
    assert "refuses setfsuid (Function not implemented), as under emulation" in summary

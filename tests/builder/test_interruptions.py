"""After any signal: a prompt end, no process left, and no hidden data once a command has run."""

import os
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from support import BEATFORGE, ECG, build, run
from support.scene import HUP, INT, KILL, PATIENCE, QUIT, TERM, Scene, family_of, name_of
from support.server import Trouble, mirror_server
from support.spoil import Draft

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")]
# A terminal signals the whole group, and `kill` one process.
WAYS = [(INT, os.killpg), (HUP, os.killpg), (TERM, os.kill), (KILL, os.kill), (KILL, os.killpg)]


@pytest.fixture
def scene(tmp_path):
    yield (scene := Scene(tmp_path))
    scene.require_clean_after_another_command()


@pytest.mark.parametrize(("number", "send"), WAYS, ids=name_of)
def test_judge(number, send, scene, ecg_zip, isolation):
    scene.interrupt([*BEATFORGE, "judge", ecg_zip, scene.solution], scene.is_hanging, number, send)
    assert any(scene.temporary.glob("*/judge/data/*")) == (number == KILL)


def test_a_volley_of_ctrl_c_does_not_cut_the_clean_up_short(scene, ecg_zip, isolation):
    command = [*BEATFORGE, "judge", ecg_zip, scene.solution, "--no-isolation"]
    scene.interrupt(command, scene.is_hanging, INT, os.killpg, times=30)


def test_a_service_manager_signals_every_process(scene, ecg_zip, isolation):
    """The solution's child is in a session of its own, and does not heed the signal."""
    code = scene.hanging_code.replace(b"exec", b'trap "" TERM; exec setsid -w')
    note = f"import os; open({str(scene.folder / 'home')!r}, 'w').write(os.getcwd())\n"
    (scene.solution / "predict.py").write_bytes(note.encode() + code)

    def signal_all(pid, number):
        for member in reversed(family_of(pid)):
            with suppress(ProcessLookupError):
                os.kill(member, number)

    command = [*BEATFORGE, "judge", ecg_zip, scene.solution, "--no-isolation"]
    scene.interrupt(command, scene.is_hanging, TERM, signal_all)
    assert not Path((scene.folder / "home").read_text()).exists()


def test_under_nohup_a_closed_terminal_ends_nothing(scene, ecg_zip, isolation):
    command = [*BEATFORGE, "judge", ecg_zip, scene.solution]
    with scene.started(command, scene.is_hanging, ignoring=[HUP]) as process:
        os.killpg(process.pid, HUP)
        time.sleep(1)
        assert process.poll() is None and scene.is_hanging()
        process.terminate()
        assert process.wait(PATIENCE) == 128 + TERM


@pytest.mark.parametrize(("command", "number"), [("audit", HUP), ("rank", TERM), ("rank", KILL)])
def test_audit_and_rank(command, number, scene, other_zip, other_mirror, isolation):
    arguments = [command, other_zip, scene.solution, "--source", other_mirror]
    scene.interrupt([*BEATFORGE, *arguments], scene.is_hanging, number, os.kill)


@pytest.mark.parametrize("number", [TERM, KILL], ids=name_of)
def test_verify(number, scene, other_zip, isolation):
    draft = Draft(other_zip)
    draft.work["solution/predict.py"] = scene.hanging_code
    command = [*BEATFORGE, "verify", draft.save(scene.folder / "a.zip")]
    scene.interrupt(command, scene.is_hanging, number, os.kill)


def test_verify_does_not_finish_its_search_first(scene, other_zip, isolation):
    code = f"""
import time, beatforge.cli
from beatforge._verify.leaks import LeakFinder
def search(*_):
    open("searching", "w").close()
    return time.sleep(1) or iter(())
LeakFinder.search = search
raise SystemExit(beatforge.cli.main(["verify", {str(other_zip)!r}]))
"""
    scene.interrupt([sys.executable, "-c", code], (scene.folder / "searching").exists, INT, os.kill)


@pytest.mark.parametrize(("number", "send"), WAYS[:2] + WAYS[3:4], ids=name_of)
def test_a_download_from_a_dripping_and_a_silent_server(number, send, scene, mirror):
    def tamper(name, data):
        return Trouble(data, 9, drips=True) if name.endswith(".dat") else time.sleep(9) or 500

    def has_a_part():
        return any(part.stat().st_size for part in scene.folder.rglob("*.part"))

    with mirror_server(mirror) as server:
        server.tamper = tamper
        scene.interrupt([*BEATFORGE, "package", "--source", server.url], has_a_part, number, send)
    assert has_a_part()


@pytest.mark.parametrize("number", [HUP, KILL], ids=name_of)
@pytest.mark.parametrize(
    "stall",
    [
        "from beatkit import records; records.sample_steps = stall",
        "from beatforge._building import writer; writer.write_zip = stall",
    ],
    ids=["in its workers", "while it writes"],
)
def test_a_build(stall, number, scene, mirror):
    code = f"""
import os, time, beatforge.cli
def stall(*_):
    open("stalled", "w").close()
    # A build lets its workers finish the record that they are at.
    while not os.path.exists("signalled") or {number == KILL or "writer" in stall}:
        time.sleep(0.1)
{stall}
raise SystemExit(beatforge.cli.main(["package", "--source", {str(mirror)!r}]))
"""
    scene.interrupt(
        [sys.executable, "-c", code], (scene.folder / "stalled").exists, number, os.kill
    )
    assert not (scene.folder / f"dist/{ECG}.zip").exists()
    # Half an output is removed by the next command that writes the same one.
    build(ECG, mirror, scene.folder / "dist")


@pytest.mark.parametrize("command", ["score", "check"])
@pytest.mark.parametrize("number", [INT, HUP, QUIT, KILL], ids=name_of)
def test_the_kit(command, number, scene, kit):
    shutil.copy(scene.solution / "predict.py", kit.folder / "solution")
    python = [sys.executable, "-m", "beatkit"]
    scene.interrupt([*python, command], scene.is_hanging, number, os.kill, cwd=kit.folder)
    run(*python, "plot", "no such record", status=2, env=scene.env, cwd=kit.folder)
    assert not scene.leftovers()

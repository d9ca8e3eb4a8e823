"""`beatforge plan`, and compare.sh around a stand-in for sforge. tests/e2e has the real one."""

import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest
from sforge.harness.backend.k8s_backend import _sanitize_k8s_name

from beatforge._harness.sforge.images import hand_over
from beatforge._package.reader import Package
from support import TWO_DATABASES, beatforge, refusal, run
from support.logs import START, RunLog

AS_THE_TASK = {"agent": "claude-code", "timeout": 43200, "max_submissions": 10}
# A run of the model `slow` waits for Ctrl-C, and takes a moment to stop. One of `broken` fails.
SFORGE = f"""#!{sys.executable}
import json, os, pathlib, signal, sys, time
def note(event):
    print(event, file=open("events", "a"), flush=True)
if sys.argv[1] == "serve":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(note("server ended")))
    if sys.argv[-1] == "9":
        sys.exit("the port is taken")
    print("Uvicorn running", flush=True)
    time.sleep(600)
given = dict(each[2:].split("=", 1) for each in sys.argv[3:])
folder = pathlib.Path(os.environ["SFORGE_LOG_DIR"], "runs", given["run-id"], given["task"])
folder.mkdir(parents=True)
(folder / "run_config.json").write_text(json.dumps({AS_THE_TASK} | {{"model": given["model"]}}))
def stop(*_):
    print("Stopping", flush=True)
    time.sleep(0.5)
    sys.exit(note("run stopped"))
signal.signal(signal.SIGINT, stop)
note(f"{{given['model']}} {{given['judge-url']}}")
time.sleep(600 * (given["model"] == "slow"))
if given["model"] == "broken":
    sys.exit(255)
(folder / "final_result.json").write_text("{{}}")
"""


@pytest.fixture(autouse=True)
def shell(other_zip, other_mirror, tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("SFORGE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SFORGE_AGENT_API_KEY", "hush")
    monkeypatch.setenv("PATH", f"{tmp_path}:{Path(sys.executable).parent}:{os.environ['PATH']}")
    monkeypatch.setenv("BEATFORGE_SOURCE", str(other_mirror))
    monkeypatch.chdir(tmp_path)
    hand_over(Package.open(other_zip), tmp_path / "my $task")
    (tmp_path / "usual.yaml").write_bytes((tmp_path / "my $task/experiment.yaml").read_bytes())
    (tmp_path / "sforge").write_text(SFORGE)
    (tmp_path / "sforge").chmod(0o755)


def planned(package, *arguments, **options):
    done = beatforge("plan", package, "--experiment", "usual.yaml", *arguments, **options)
    assert "hush" not in done.stdout + done.stderr
    return [dict(w.split("=", 1) for w in shlex.split(c)[3:]) for c in done.stdout.splitlines()]


def names(commands):
    return [re.fullmatch(r"(.*)-\d{14}", each["--run-id"])[1] for each in commands]


def test_runs_are_named_and_every_models_first_comes_first(other_zip, tmp_path):
    own = "model: {model: org/gpt-5.5}\n" + (tmp_path / "usual.yaml").read_text()
    (tmp_path / "own.yaml").write_text(own.replace("claude-code", "codex\n  effort: high"))
    found = planned(other_zip, "--runs", 2, "千问 $(x)'", "own.yaml")
    assert names(found) == ["x-1", "gpt-5-5-high-1", "x-2", "gpt-5-5-high-2"]
    assert [(each["--model"], each["--experiment"]) for each in found[:2]] == [
        ("千问 $(x)'", "usual.yaml"),
        ("org/gpt-5.5", "own.yaml"),
    ]


def test_only_runs_that_count_are_not_made_again(other_zip, tmp_path):
    def log(number, score, ends=True, **config):
        run_id, config = f"opus-{number}-20260101000000", AS_THE_TASK | config
        made = RunLog(
            tmp_path / "logs", run_id, TWO_DATABASES, START + number, model="opus", **config
        )
        made.submit("agent-1", 0, score, valid=score != 0)
        if ends:
            made.end("agent-1" if score else "")

    log(1, 50)
    log(2, None)
    log(3, 0)
    log(4, 50, ends=False)
    log(7, 50, effort="low")
    assert names(planned(other_zip, "--runs", 4, "opus")) == ["opus-2", "opus-4"]
    assert planned(other_zip, "--runs", 1, "opus") == []
    for setting in ({"timeout": 60}, {"internet": True}, {"work_cpu_limit": 9}, {}):
        log(5, 50, **setting)
        archive = next(tmp_path.glob("logs/runs/opus-5-*/*/submissions/*/*.tar.gz"))
        archive.write_bytes(archive.read_bytes()[: None if setting else 40])
        assert names(planned(other_zip, "--runs", 3, "opus")) == ["opus-2"]


def test_on_kubernetes_no_two_runs_share_a_firewall(other_zip):
    models = [f"claude-sonnet-4-{version}-20250929" for version in "56"]
    found = planned(other_zip, "--runs", 10, *models, env={"SFORGE_BACKEND": "k8s"})
    pods = [_sanitize_k8s_name(f"sforge.run.{'t' * 30}.{each['--run-id']}") for each in found]
    assert len({f"sforge-iso-{pod}"[:63] for pod in pods}) == 20
    first, second = names(found)[:2]
    assert first != second and first.startswith("sonnet-4-5-")


def test_names_without_a_latin_letter_are_told_apart(other_zip):
    assert len(set(names(planned(other_zip, "--runs", 1, "通义千问", "文心")))) == 2


@pytest.mark.parametrize(
    ("models", "environment", "cause"),
    [
        (["opus", "opus"], {}, "Name it once"),
        (["claude-opus-5"], {}, "Set `agent` to claude-code-2.1.214"),
        (["usual.yaml"], {}, "names no model"),
        (["a\nb"], {}, "names no model"),
        (["absent.yml"], {}, "does not exist"),
        (["opus"], {"SFORGE_AGENT_API_KEY": ""}, "has no key"),
    ],
)
def test_a_plan_that_would_waste_runs_is_refused(models, environment, cause, other_zip):
    assert cause in refusal(
        "plan", other_zip, "--experiment", "usual.yaml", *models, env=environment
    )


def test_a_name_needs_an_experiment(other_zip):
    assert "needs --experiment" in refusal("plan", other_zip, "opus")


def events():
    return Path("events").read_text().splitlines() if Path("events").exists() else []


def compare(*models, status=0, **environment):
    return run("bash", "my $task/compare.sh", *models, env=environment, status=status)


@pytest.mark.slow
def test_the_script_skips_finished_runs_and_gives_up_on_those_that_keep_failing(isolation):
    compare("a b", RUNS="1", JUDGE_HOST="there", PORT="1")
    done = compare("a b", "broken", RUNS="2", AT_ONCE="2", status=1)
    started = [line.partition(" http")[0] for line in events() if "http" in line]
    assert events()[0] == "a b http://there:1"
    assert sorted(started) == ["a b"] * 2 + ["broken"] * 6 and "failed three times" in done.stderr
    assert "a b (claude-code),0.0" in Path("ranking.csv").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("how", ["Ctrl-C", "kill", "closed terminal"])
def test_an_interrupted_script_lets_its_runs_stop_before_the_server(how, isolation):
    terminal, its_side = os.openpty()
    # A script that another one starts in the background ignores Ctrl-C, and so do its children.
    prelude = "trap '' INT;" * (how == "kill")
    # Under nohup the script would inherit an ignored SIGHUP, and outlive its terminal.
    as_on_a_terminal = ["env", "--default-signal=INT,HUP", "setsid", "-c"]
    command = [*as_on_a_terminal, "bash", "-c", f"{prelude} exec bash 'my $task/compare.sh' slow"]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), its_side)
    with subprocess.Popen(command, env=os.environ | {"AT_ONCE": "2"}, **streams) as script:
        os.close(its_side)
        try:
            wait_for_events(2, script)
            assert "another comparison is running" in compare("slow", status=2).stderr
        finally:
            if how == "kill":
                script.terminate()
            elif how == "Ctrl-C":
                os.write(terminal, b"\x03")
            else:
                os.close(terminal)
    wait_for_events(5)
    assert script.returncode and events()[2:] == ["run stopped"] * 2 + ["server ended"]
    if how != "closed terminal":
        os.close(terminal)


def wait_for_events(count, script=None):
    deadline = time.monotonic() + 120
    while len(events()) < count:
        assert time.monotonic() < deadline and not (script and script.poll())
        time.sleep(0.1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("environment", "status", "cause"),
    [
        ({"PORT": "9"}, 1, "server did not start"),
        ({"BEATFORGE_SOURCE": "absent"}, 2, "does not exist"),
    ],
)
def test_no_run_starts_without_a_server_or_a_way_to_rank(environment, status, cause, isolation):
    assert cause in compare("opus", status=status, **environment).stderr and not events()


@pytest.mark.parametrize(
    ("models", "environment", "cause"),
    [([], {}, "name the models"), (["m"], {"AT_ONCE": "0"}, "AT_ONCE must be")],
)
def test_the_script_says_how_it_is_used(models, environment, cause):
    assert cause in compare(*models, status=2, **environment).stderr and not events()

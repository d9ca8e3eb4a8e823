"""`beatforge doctor` without an engine. tests/e2e has it with one."""

import json
import os
from types import SimpleNamespace

import pytest
import sforge

from beatforge._harness.sforge import setup_checks
from beatforge._harness.sforge.doctor import engine, rehearsal
from beatforge._harness.sforge.images import hand_over
from beatforge._harness.sforge.run_setup import run_setup
from beatforge._package.reader import Package
from beatforge._task.discovery import load_task
from support import ECG, HEART, beatforge, refusal
from support.machines import ORDINARY_USER
from support.spoil import Draft

GIB = 1 << 30
MACHINE = {"NCPU": 8, "MemTotal": 32 * GIB, "MemoryLimit": True, "DefaultRuntime": "runc"}
LIMITS = {
    "work_cpu_limit": 2,
    "judge_cpu_limit": 2,
    "work_mem_limit": "8g",
    "judge_mem_limit": "8g",
}


@pytest.fixture(autouse=True)
def shell(heart_zip, tmp_path, monkeypatch):
    """One in which all is well but the engine, whose socket does not exist."""
    for name in list(os.environ):
        if name.startswith("SFORGE_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    hand_over(Package.open(heart_zip), tmp_path)
    (tmp_path / "sudo").write_text('#!/bin/sh\nexit "${SUDO_STATUS:-0}"')
    (tmp_path / "sudo").chmod(0o755)
    for name, value in {
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
        "DOCKER_HOST": f"unix://{tmp_path}/no.sock",
        "SFORGE_TASKS_DIR": f"{tmp_path}/tasks",
        "SFORGE_LOG_DIR": f"{tmp_path}/logs",
        "SFORGE_AGENT_API_KEY": "hush-hush",
        "SFORGE_AGENT_MODEL": "any",
    }.items():
        monkeypatch.setenv(name, value)


def failures(package, *arguments, **options):
    output = beatforge("doctor", package, "--json", *arguments, status=1, **options).stdout
    assert "hush" not in output
    findings = json.loads(output)["findings"]
    return {each["check"]: each["detail"] for each in findings if each["status"] == "fail"}


def test_without_an_engine_the_rest_is_still_checked(heart_zip, tmp_path):
    before = sorted(tmp_path.rglob("*"))
    assert list(failures(heart_zip, cwd=tmp_path)) == ["engine"]
    text = " ".join(beatforge("doctor", heart_zip, status=1).stdout.split())
    assert "point DOCKER_HOST at one" in text and "judge blocked" in text and "Not ready" in text
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("variable", "value", "check", "cure"),
    [
        ("SFORGE_AGENT_API_KEY", "", "agent key", "Set SFORGE_AGENT_API_KEY"),
        ("SFORGE_AGENT_MODEL", " ", "model", "Set SFORGE_AGENT_MODEL"),
        ("https_proxy", "http://me:hush@proxy.invalid", "proxies", "Unset https_proxy."),
        ("SFORGE_HTTP_PROXY", "http://proxy.invalid", "proxies", "Unset SFORGE_HTTP_PROXY."),
        ("SUDO_STATUS", "1", "iptables", "NOPASSWD"),
        ("SFORGE_TASKS_DIR", "elsewhere", "tasks", "Set SFORGE_TASKS_DIR"),
        ("SFORGE_LOG_DIR", "sudo/logs", "log folder", "SFORGE_LOG_DIR"),
    ],
)
def test_a_fault_of_the_shell(variable, value, check, cure, heart_zip, tmp_path):
    found = failures(heart_zip, env={variable: value}, cwd=tmp_path)
    assert set(found) == {"engine", check} and cure in found[check]


def test_a_damaged_zip_is_not_tried(heart_zip, tmp_path):
    draft = Draft(heart_zip)
    draft.after_sealing = {"reference/heart_rate.csv": b""}
    assert "does not match the ledger" in refusal("doctor", draft.save(tmp_path / "a.zip"))


def test_the_tasks_folder_of_another_build(heart_zip, tmp_path):
    (tmp_path / f"tasks/{HEART}.json").write_text("{}")
    assert "is not this ZIP's" in failures(heart_zip)["tasks"]


@pytest.mark.root
def test_a_secret_that_root_left_in_the_log_folder(heart_zip, open_tmp, monkeypatch):
    monkeypatch.setenv("SFORGE_LOG_DIR", str(open_tmp))
    monkeypatch.setenv("SFORGE_TASKS_DIR", str(open_tmp))
    (open_tmp / ".judge-admin-secret").touch(0o600)
    output = ORDINARY_USER.beatforge("doctor", heart_zip, status=1).stdout
    assert f"cannot write in {open_tmp}/.judge-admin-secret" in " ".join(output.split())


def test_flags_win_over_an_experiment_and_that_over_the_task(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_KEY", "k")
    run, experiment = load_task(ECG).agent_run, tmp_path / "mine.yaml"
    config = run_setup(ECG, run, {"work_cpu_limit": 5}, None).config
    assert {name: getattr(config, name) for name in LIMITS} == LIMITS | {"work_cpu_limit": 5}
    experiment.write_text(
        "env: {SFORGE_HTTP_PROXY: p}\nmodel: {api_key: '${MY_KEY}', model: m}\n"
        f"defaults: {{cpu_limit: 3}}\ntasks: {{{ECG}: {{judge_mem_limit: 1g}}}}"
    )
    config = run_setup(ECG, run, {"work_cpu_limit": 5}, experiment).config
    assert [getattr(config, name) for name in LIMITS] == [5, 3, None, "1g"]
    assert (config.agent_api_key, config.agent_model, config.http_proxy) == ("k", "m", "p")
    assert "SFORGE_HTTP_PROXY" not in os.environ


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("model: {api_key: hush: [", "line 1 is not YAML"),
        ("- a list", "must be a YAML mapping"),
        (f"tasks: [{HEART}]", "each task must be mappings"),
        ("model: {api_key:hush}\ntasks: {other: }", "does not list"),
        (f"tasks: {{{HEART}: {{timeout: .inf}}}}", "infinity"),
        (f"tasks: {{{HEART}: {{internet: true}}}}", "could fetch hidden data"),
        (f"tasks: {{{HEART}: {{work_cpu_limit: -1}}}}", "-1 is no limit on CPUs"),
        (f"tasks: {{{HEART}: {{work_mem_limit: 8}}}}", "'8' is no limit on memory"),
        ("tasks: {other: }", f"does not list {HEART}"),
        (f"tasks: {{{HEART}: {{timeout: long}}}}", "sforge cannot read"),
        (f"tasks: {{{HEART}: {{mem_limit: 8Gi}}}}", "'8Gi' is no limit on memory"),
        (f"model: {{api_key: '${{UNSET}}'}}\ntasks: {{{HEART}: }}", "'UNSET'"),
        (f"model: {{api_key: hush}}\ntasks: {{{HEART}: }}", "Write ${NAME} in its place"),
        (f"model: {{api_key: '${{PATH}}hush'}}\ntasks: {{{HEART}: }}", "in model.api_key"),
        (f"model: {{api_base_url: 'http://a:hush@b'}}\ntasks: {{{HEART}: }}", "model.api_base_url"),
        (f"env: {{SFORGE_AGENT_API_KEY: hush}}\ntasks: {{{HEART}: }}", "env.SFORGE_AGENT_API_KEY"),
        (f"env: {{K: hush}}\nmodel: {{api_key: '${{K}}'}}\ntasks: {{{HEART}: }}", "in env.K,"),
        (
            f"tasks: {{{HEART}: {{extra_env: {{HF_TOKEN: hush}}}}}}",
            "SFORGE_AGENT_EXTRA_ENV=HF_TOKEN",
        ),
        (f"tasks: {{{HEART}: }}\n# api_key: sk-hush{'a' * 20}", "in line 2,"),
        (f"defaults: {{backend: k8s}}\ntasks: {{{HEART}: }}", "doctor checks a run on Docker"),
    ],
)
def test_a_bad_experiment(text, cause, heart_zip, tmp_path):
    (tmp_path / "mine.yaml").write_text(text)
    message = refusal("doctor", heart_zip, "--experiment", tmp_path / "mine.yaml")
    assert cause in message and "hush" not in message


def edited_experiment(folder, *changes):
    text = (folder / "experiment.yaml").read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    (folder / "mine.yaml").write_text(text)
    return folder / "mine.yaml"


def test_the_templates_line_for_another_key_works_as_it_stands(tmp_path, monkeypatch):
    monkeypatch.setenv("OTHER_API_KEY", "hush-other")
    more = ("defaults:", "defaults:\n  extra_env: {MAX_OUTPUT_TOKENS: 9}")
    mine = edited_experiment(tmp_path, ("# model:", "model:"), more)
    config = run_setup(HEART, load_task(HEART).agent_run, {}, mine).config
    assert (config.agent_api_key, config.agent_model) == ("hush-other", "NAME")


def test_a_misspelt_key_or_agent_fails(heart_zip, tmp_path):
    assert list(failures(heart_zip, "--experiment", edited_experiment(tmp_path))) == ["engine"]
    mine = edited_experiment(
        tmp_path,
        ("claude-code", "claud-code"),
        ("max_submissions", "backend: docker\n    max_submisions"),
        ("defaults:", "model: {api_key:hush}\ndefault: 1\ndefaults:"),
    )
    found = failures(heart_zip, "--experiment", mine)
    assert "no agent 'claud-code'" in found["agent"]
    keys = f"default, model.api_key:…, tasks.{HEART}.backend, tasks.{HEART}.max_submisions."
    assert keys in found["settings"]
    assert "agent" not in failures(heart_zip, "--experiment", mine, "--agent", "opencode")


@pytest.mark.parametrize(
    ("old", "new", "status", "words"),
    [
        ("judge_mem_limit: 3g", "judge_mem_limit: 3072m", "pass", "the task's"),
        ("timeout: 43200", "timeout: 43", "warning", "timeout is 43, not 43200"),
        ("timeout: 43200", "", "warning", "timeout is 3600, not 43200"),
        ("max_submissions: 100", "", "warning", "max_submissions is not limited, not 100"),
        ("timeout:", "disable_auto_eval: true\n    timeout:", "warning", "disable_auto_eval is on"),
    ],
)
def test_a_setting_that_is_not_the_tasks_is_a_warning(old, new, status, words, tmp_path):
    run = load_task(HEART).agent_run
    setup = run_setup(HEART, run, {}, edited_experiment(tmp_path, (old, new)))
    found = setup_checks.settings(setup, run)
    assert found.status == status and words in found.detail


@pytest.mark.parametrize(
    ("agent", "model", "endpoint", "status"),
    [
        ("claude-code", "claude-opus-4-5-20251101", None, "pass"),
        ("claude-code", "claude-3-5-haiku", None, "pass"),
        ("claude-code", "claude-opus-5", "http://gateway.invalid", "fail"),
        ("claude-code", "claude-fable-5", None, "fail"),
        ("claude-code-2.1.214", "claude-opus-5", None, "pass"),
        ("claude-code", "gpt-5.5", None, "fail"),
        ("codex", "claude-opus-4-6", None, "fail"),
        ("codex", "gpt-5.5", None, "pass"),
        ("opencode", "glm-5", None, "warning"),
        ("opencode", "glm-5", "http://gateway.invalid", "pass"),
    ],
)
def test_the_agent_must_suit_the_model(agent, model, endpoint, status):
    flags = {"agent": agent, "agent_model": model, "agent_api_base_url": endpoint}
    setup = run_setup(HEART, load_task(HEART).agent_run, flags, None)
    assert setup_checks.agent(setup).status == status


def test_the_version_of_sforge():
    versions = sforge.__version__, "1.2.0", "2.0.0"
    assert [setup_checks.version(each).status for each in versions] == ["pass", "warning", "fail"]


@pytest.mark.parametrize(
    ("check", "machine", "limits", "status", "cure"),
    [
        (engine.cpus, {}, {}, "pass", "of 8"),
        (engine.cpus, {"NCPU": 1}, {}, "fail", "larger machine"),
        (engine.cpus, {}, {"work_cpu_limit": 9}, "fail", "--work-cpu-limit 8"),
        (engine.cpus, {}, {"judge_cpu_limit": 1}, "fail", "--judge-cpu-limit 2"),
        (engine.cpus, {}, {"work_cpu_limit": None}, "warning", "can slow the judge"),
        (engine.memory, {}, {}, "pass", "of 32.0"),
        (engine.memory, {"MemTotal": 7.6 * GIB}, {}, "warning", "together they can exhaust it"),
        (engine.memory, {"MemTotal": 7 * GIB}, {}, "fail", "larger machine"),
        (engine.memory, {}, {"judge_mem_limit": "6000m"}, "fail", "--judge-mem-limit 8g"),
        (engine.memory, {}, {"work_mem_limit": "30g"}, "warning", "--work-mem-limit"),
        (engine.memory, {"MemoryLimit": False}, {}, "warning", "memory cgroup"),
    ],
)
def test_the_size_of_the_machine(check, machine, limits, status, cure):
    found = check(MACHINE | machine, SimpleNamespace(**LIMITS | limits), load_task(ECG).limits)
    assert found.status == status and cure in found.detail


@pytest.mark.parametrize(
    ("processor", "runtime", "package", "status", "cure"),
    [
        ("arm64", "runc", "linux/amd64", "fail", "package --platform linux/arm64"),
        ("arm64", "runc", "linux/arm64", "warning", "SFORGE_NODEJS_MIRROR_URL"),
        ("amd64", "runsc", "linux/amd64", "fail", "gVisor"),
    ],
)
def test_the_kind_of_engine(processor, runtime, package, status, cure):
    found = engine.engine({"Os": "linux", "Arch": processor}, {"DefaultRuntime": runtime}, package)
    assert found.status == status and cure in found.detail


@pytest.mark.parametrize(("score", "status"), [(100, "pass"), (99, "fail")])
def test_the_containers_score_is_compared_with_this_machines(score, status, heart_zip):
    found = rehearsal._compared(Package.open(heart_zip), "it", load_task(HEART).oracle, score, True)
    assert found.status == status and "100 on this machine" in found.detail

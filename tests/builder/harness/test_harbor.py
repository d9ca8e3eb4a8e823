"""The export for Harbor, and reading its jobs. tests/e2e runs Harbor itself."""

import json
import os
import shutil
import sys
import tomllib

import pytest

import beatforge as library
from beatforge._files import read_tree, write_tree
from beatforge._harness.packages import BASE_IMAGE
from beatforge._package.reader import Package
from beatforge._runs.search import runs_in
from beatforge._task.discovery import load_task
from beatjudge import InvalidSubmission, Result
from support import ECG, REPOSITORY, TWO_DATABASES, beatforge, refusal, run
from support.logs import RunLog, log_trial
from support.spoil import Draft, with_extra_member
from support.standins import ALL_N, LEARNER


def export(package, out, *arguments, **options):
    return beatforge("export", package, "--format", "harbor", "--out", out, *arguments, **options)


def test_the_export_is_the_same_each_time_and_needs_only_the_zip(other_zip, tmp_path):
    alone = shutil.copy(other_zip, tmp_path / "renamed.zip")
    export(alone, tmp_path / "a", env={"BEATFORGE_TASKS": "", "BEATFORGE_SOURCE": "none"})
    library.export(other_zip, out=tmp_path / "b/c")
    assert read_tree(tmp_path / "a") == read_tree(tmp_path / "b/c")
    assert all(
        os.access(tmp_path / "a" / s, os.X_OK) for s in ("tests/test.sh", "solution/solve.sh")
    )


def test_only_the_verifier_has_the_judge(ecg_zip, tmp_path):
    export(ecg_zip, tmp_path)
    package, files = Package.open(ecg_zip), read_tree(tmp_path)
    work, judge = (package.read(package.payload_name(side)) for side in ("work", "judge"))
    assert [name for name, data in files.items() if data == judge] == ["tests/judge.tar.gz"]
    for_the_agent = {"Dockerfile", "README.md", "work.tar.gz", "requirements.lock", "torch.lock"}
    assert set(read_tree(tmp_path / "environment")) == for_the_agent
    assert files["environment/work.tar.gz"] == work
    assert read_tree(tmp_path / "solution/reference") == read_tree(load_task(ECG).oracle)
    task = tomllib.loads(files["task.toml"].decode())
    assert task["verifier"]["environment_mode"] == "separate"
    assert (task["agent"]["timeout_sec"], task["agent"]["network_mode"]) == (43200, "no-network")
    for name in ("instruction.md", "environment/README.md"):
        text = files[name].decode()
        assert "judged once" in text and "sforge" not in text and "best valid" not in text


def test_the_pins_are_those_of_the_export_for_edgebench(ecg_zip, tmp_path):
    export(ecg_zip, tmp_path / "harbor")
    library.export(ecg_zip, out=tmp_path / "other", format="edgebench")
    ours, theirs = read_tree(tmp_path / "harbor"), read_tree(tmp_path / "other/tasks" / ECG)
    for side in ("environment", "tests"):
        assert ours[f"{side}/Dockerfile"].startswith(f"FROM {BASE_IMAGE}\n".encode())
        for name in ("requirements.lock", "torch.lock"):
            assert ours[f"{side}/{name}"] == theirs[f"environment/{name}"]


def test_a_zip_for_arm64_does_not_get_the_digest_of_another_platform(heart_zip, tmp_path):
    draft = Draft(heart_zip)
    draft.spec["platform"] = "linux/arm64"
    export(draft.save(tmp_path / "a.zip"), tmp_path / "task")
    assert (tmp_path / "task/tests/Dockerfile").read_text().startswith("FROM python:3.11\n")


def test_an_open_network_is_all_that_the_flag_changes(heart_zip, tmp_path):
    export(heart_zip, tmp_path / "closed")
    assert "disable_web_search" in export(heart_zip, tmp_path / "open", "--open-network").stderr
    closed, opened = (read_tree(tmp_path / name) for name in ("closed", "open"))
    settings = [tomllib.loads(files.pop("task.toml").decode()) for files in (closed, opened)]
    del settings[0]["agent"]["network_mode"]
    assert settings[0] == settings[1] and closed == opened


def test_a_name_stays_text(heart_zip, tmp_path):
    draft = Draft(heart_zip)
    draft.spec["name"] = name = 'a "b" \\ 💓\n[agent]\x7f'
    export(draft.save(tmp_path / "a.zip"), tmp_path / "task")
    assert tomllib.loads((tmp_path / "task/task.toml").read_text())["task"]["description"] == name


def test_nothing_is_written_over(heart_zip, tmp_path):
    export(heart_zip, tmp_path / "task")
    export(heart_zip, tmp_path / "task")
    (tmp_path / "task/task.toml").write_text("mine")
    for out in ("task", "task/task.toml"):
        assert "holds something else" in export(heart_zip, tmp_path / out, status=2).stderr
    assert (tmp_path / "task/task.toml").read_text() == "mine" and os.listdir(tmp_path) == ["task"]


def test_an_empty_folder_stays_the_same_folder(heart_zip, tmp_path):
    before = tmp_path.stat().st_ino
    assert "-a oracle" in export(heart_zip, ".", cwd=tmp_path).stdout
    assert tmp_path.stat().st_ino == before and (tmp_path / "task.toml").exists()
    assert not list(tmp_path.glob(".*"))


def test_a_full_folder_is_refused_unread(heart_zip, tmp_path):
    (tmp_path / "task.toml").touch()
    os.truncate(tmp_path / "task.toml", 1 << 40)
    assert "holds something else" in export(heart_zip, tmp_path, status=2).stderr
    message = export(heart_zip, tmp_path / "task.toml/below", status=2).stderr
    assert "task.toml/below: Not a directory" in message


@pytest.mark.parametrize("url", ["https://me:hush@mirror.invalid/cpu", "http://[hush"])
def test_no_password_gets_into_a_dockerfile(url, ecg_zip, heart_zip, tmp_path):
    mirror = {"BEATFORGE_TORCH_INDEX": url}
    message = export(ecg_zip, tmp_path, env=mirror, status=2).stderr
    assert "BEATFORGE_TORCH_INDEX must be" in message and "hush" not in message
    export(heart_zip, tmp_path, env=mirror)
    assert b"hush" not in read_tree(tmp_path)["tests/Dockerfile"]


def test_a_file_that_the_ledger_lacks_is_left_out(heart_zip, tmp_path):
    package = with_extra_member(heart_zip, tmp_path / "a.zip", f"{heart_zip.stem}/reference/more")
    export(package, tmp_path / "task")
    assert os.listdir(tmp_path / "task/solution/reference") == ["heart_rate.csv"]


def test_a_damaged_zip_is_not_exported(heart_zip, tmp_path):
    draft = Draft(heart_zip)
    draft.after_sealing = {"reference/heart_rate.csv": b""}
    message = export(draft.save(tmp_path / "a.zip"), tmp_path / "task", status=2).stderr
    assert "does not match the ledger" in message and not (tmp_path / "task").exists()


def test_a_stored_zip_is_exported_without_an_oracle(tmp_path):
    done = export(REPOSITORY / "tests/released/heart_rate_trace-format-1.zip", tmp_path)
    assert "no reference solution" in done.stderr and (tmp_path / "tests/test.sh").exists()


@pytest.mark.parametrize(
    ("result", "status", "rewards"),
    [
        (
            Result.scored(41.43, "", {"f1": 0.5, "score": 7, "names": ["a"]}),
            0,
            {"reward": 0.4143, "score": 41.43, "valid": 1, "f1": 0.5},
        ),
        (Result.invalid(InvalidSubmission("a", "b")), 0, {"reward": 0, "score": 0, "valid": 0}),
        (Result.judge_error("a"), 1, None),
    ],
)
def test_the_reward(result, status, rewards, tmp_path):
    script, path = (
        REPOSITORY / "builder/beatforge/_harness/harbor/reward.py",
        tmp_path / "reward.json",
    )
    judge = "sh", "-c", f'printf %s "$0"; exit {status}', result.marked()
    assert run(sys.executable, "-I", script, tmp_path, *judge, status=status).stdout == judge[-1]
    assert (json.loads(path.read_text()) if path.exists() else None) == rewards


def test_jobs_are_ranked_beside_sforges_runs(other_zip, other_mirror, isolation, tmp_path):
    job, score = tmp_path / "all/jobs/monday", library.judge(other_zip, LEARNER).score
    log_trial(job / "good", {"reward": score / 100, "valid": 1}, LEARNER)
    log_trial(job / "overrated", {"reward": 0.5, "valid": 1}, model="n")
    log_trial(job / "invalid", {"reward": 0, "valid": 0})
    log_trial(job / "fault", None)
    log_trial(job / "other", {"reward": 1}, task="other")
    for name, result in (("damaged", {"result.json": b"{"}), ("unfinished", {})):
        write_tree(job / name, {"config.json": b"{}", "trial.log": b""} | result)
    (log := RunLog(tmp_path / "all", task=TWO_DATABASES)).submit("agent-1", 0, 0)
    log.end("agent-1")
    rows = library.rank(other_zip, tmp_path / "all", source=other_mirror).rows
    assert {row.name: row.status for row in rows if not row.by_run} == {
        "m (codex), run invalid": "invalid",
        "m (codex), run fault": "empty",
        "damaged": "unreadable",
        "unfinished": "empty",
    }
    ranked = {row.name: row.by_run[0] for row in rows if row.by_run}
    assert set(ranked) == {"m (codex)", "n (codex)", "first"}
    assert (ranked["m (codex)"].visible, ranked["m (codex)"].notes) == (score, [])
    assert "does not confirm the logged score" in ranked["n (codex)"].notes[0]
    assert library.audit(other_zip, job / "good", source=other_mirror).score == score
    for target, cause in ((job, "several runs"), (job / "other", f"not of {TWO_DATABASES}")):
        assert cause in refusal("audit", other_zip, target, cwd=tmp_path)


@pytest.mark.parametrize(
    ("old", "new"), [("0.5}", "1e307}"), ("0.5}", "-5}"), ("2026-01-01T00:00:00.5Z", "0001-01-01")]
)
def test_a_trial_that_harbor_cannot_have_written_is_damaged(old, new, tmp_path):
    log_trial(tmp_path / "trial", {"reward": 0.5})
    (tmp_path / "trial/trial.log").unlink()
    assert runs_in(tmp_path, TWO_DATABASES)[0].rounds[0].logged_score == 50
    result = tmp_path / "trial/result.json"
    result.write_text(result.read_text().replace(old, new))
    (run,) = runs_in(tmp_path, TWO_DATABASES)
    assert not run.rounds and "not a whole Harbor result" in run.damage


def test_a_submission_that_holds_a_trial_is_a_submission(tmp_path):
    shutil.copytree(ALL_N, tmp_path / "entry")
    log_trial(tmp_path / "entry/trial", {"reward": 1})
    assert runs_in(tmp_path / "entry", TWO_DATABASES) == []

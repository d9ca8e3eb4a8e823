"""An output replaces only an earlier output of its kind, and never an input."""

import os
import shutil

import pytest

import beatforge as library
from beatforge import _outputs
from beatforge._files import write_tree
from beatforge._harness.sforge.images import build_images, hand_over
from beatforge._judging.ladder import plot
from beatforge._package.card import Card
from beatforge._package.reader import Package
from support import HEART, refusal, task_folder
from support.standins import ALL_N

NO_SOURCE = "--source", "absent"


@pytest.mark.parametrize(
    ("mine", "arguments"),
    [
        ("results.csv", ("rank", "ZIP", ALL_N, "--out", "results.html", *NO_SOURCE)),
        ("ranking.html", ("rank", "ZIP", ALL_N, *NO_SOURCE)),
        ("all_n-audit.html", ("audit", "ZIP", ALL_N, *NO_SOURCE)),
        ("t.html", ("evaluate", "ZIP", ALL_N, "--out", "t.html")),
        ("t.csv", ("evaluate", "ZIP", ALL_N, "--out", "t.html")),
        ("two_databases-verdicts.md", ("verify", "ZIP", "--out", ".")),
        ("two_databases-verdicts.json", ("verify", "ZIP", "--out", ".")),
        ("two_databases.zip", ("package", "--task=two_databases", "--out=.", *NO_SOURCE)),
        ("two_databases-work.tar.gz", ("package", "--task=two_databases", "--out=.", *NO_SOURCE)),
        ("a.svg", ("ladder", "ZIP", "--plot", "a.svg")),
        ("card.md", ("ladder", "ZIP", "--card", "--out", ".", *NO_SOURCE)),
        ("card.json", ("ladder", "ZIP", "--card", "--out", ".", *NO_SOURCE)),
    ],
)
def test_a_users_own_file_is_refused_before_the_work(mine, arguments, other_zip, tmp_path):
    (tmp_path / mine).write_text("mine")
    message = refusal(*(other_zip if each == "ZIP" else each for each in arguments), cwd=tmp_path)
    assert f"{mine} would be overwritten" in message
    assert os.listdir(tmp_path) == [mine] and (tmp_path / mine).read_text() == "mine"


@pytest.mark.parametrize("mine", ["compare.sh", "tasks/BENCHMARK.yaml", f"tasks/{HEART}.json"])
def test_images_keeps_a_users_own_files(mine, heart_zip, tmp_path, monkeypatch):
    monkeypatch.setenv("SFORGE_LOG_DIR", str(tmp_path / "logs"))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/no.sock")
    hand_over(package := Package.open(heart_zip), tmp_path)
    with pytest.raises(library.UserError, match="Docker"):
        build_images(package, tmp_path)
    write_tree(tmp_path, {mine: b"mine"})
    with pytest.raises(library.UserError, match=f"{mine} would be overwritten"):
        build_images(package, tmp_path)


@pytest.mark.parametrize("command", ["audit", "rank", "evaluate"])
@pytest.mark.parametrize("out", ["a.zip", "predict.py", "link"])
def test_an_input_is_never_an_output(command, out, other_zip, tmp_path):
    shutil.copy(other_zip, tmp_path / "a.zip")
    (tmp_path / "predict.py").touch()
    (tmp_path / "link").symlink_to("a.zip")
    message = refusal(command, "a.zip", "predict.py", "--out", out, cwd=tmp_path)
    assert f"{out} is an input of this command" in message


def test_each_output_is_of_its_own_kind_and_of_no_other(
    other_zip, other_mirror, heart_zip, isolation, tmp_path
):
    library.audit(other_zip, ALL_N, source=other_mirror, out=tmp_path / "audit.html")
    library.rank(other_zip, ALL_N, source=other_mirror, out=tmp_path / "ranking.html")
    library.evaluate(other_zip, ALL_N, out=tmp_path / "tables.html")
    plot({"a": 1}, tmp_path / "a.svg")
    card = task_folder(HEART) / "card.json"
    (tmp_path / "card.md").write_text(Card.read(card).as_markdown())
    report_page, report_json = library.verify(heart_zip, out=tmp_path).files
    outputs = {
        _outputs.AUDIT_PAGE: tmp_path / "audit.html",
        _outputs.RANKING_PAGE: tmp_path / "ranking.html",
        _outputs.RANKING_CSV: tmp_path / "ranking.csv",
        _outputs.EVALUATION_PAGE: tmp_path / "tables.html",
        _outputs.EVALUATION_CSV: tmp_path / "tables.csv",
        _outputs.LADDER_PLOT: tmp_path / "a.svg",
        _outputs.CARD_PAGE: tmp_path / "card.md",
        _outputs.CARD_JSON: card,
        _outputs.REPORT_PAGE: report_page,
        _outputs.REPORT_JSON: report_json,
        _outputs.PACKAGE: heart_zip,
        _outputs.KIT: heart_zip.with_name(f"{HEART}-work.tar.gz"),
    }
    for kind, path in outputs.items():
        assert [each for each in outputs if _outputs._has_the_mark(path, each)] == [kind]


def test_an_empty_file_may_be_replaced_but_no_pipe(tmp_path):
    (tmp_path / "empty").touch()
    os.mkfifo(tmp_path / "pipe")
    _outputs.require_replaceable(tmp_path / "empty", _outputs.AUDIT_PAGE)
    for name, inputs in (("pipe", []), ("empty", [tmp_path])):
        with pytest.raises(library.UserError, match="would be overwritten"):
            _outputs.require_replaceable(tmp_path / name, _outputs.AUDIT_PAGE, inputs)

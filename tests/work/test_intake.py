"""The forms in which a submission is handed in, and those that are refused."""

import contextlib
import gzip
import io
import os
import shutil
import stat
import tarfile
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from beatforge._files import read_tree, write_tree
from beatforge._task.discovery import load_task
from beatjudge import InvalidSubmission, Limits, Mode, staged_submission
from support import HEART, REPOSITORY, judged
from support.copies import below, write_copy
from support.standins import ALL_N

LIMITS = Limits(1, 10, 1, 1, 1, 1, 1)
SOLUTION = {"predict.py": b"outer", "solution/model.py": b"inner", "größe/w.bin": b"\0"}
LITTER = {"__MACOSX/._a": b"x", ".DS_Store": b"x"}


def staged(submission, mode=Mode.HOST):
    with staged_submission(submission, LIMITS, mode) as folder:
        assert not list(folder.rglob(".*"))
        return read_tree(folder)


@pytest.mark.parametrize("prefix", ["", "./", "solution/", "my entry/", "my entry/solution/"])
@pytest.mark.parametrize("form", ["zip", "zip from Windows", "tar"])
def test_an_archive_is_read_as_the_folder_that_was_packed(form, prefix, tmp_path):
    assert staged(write_copy(form, tmp_path / "a", LITTER | below(prefix, SOLUTION))) == SOLUTION


@pytest.mark.parametrize("form", ["folder", "zip", "tar"])
def test_an_inner_solution_folder_is_the_solution_unless_predict_py_is_only_beside_it(
    form, tmp_path
):
    assert staged(write_copy(form, tmp_path / "a", SOLUTION)) == SOLUTION
    kit = {"predict.py": b"a draft", "Makefile": b""} | below("solution/", SOLUTION)
    assert staged(write_copy(form, tmp_path / "b", kit)) == SOLUTION


def test_in_the_container_only_the_inner_folder_counts(tmp_path):
    write_tree(tmp_path, SOLUTION)
    assert staged(tmp_path, Mode.CONTAINER) == {"model.py": b"inner"}


@pytest.mark.slow
def test_the_judge_scores_each_form_alike(ecg_zip, isolation, tmp_path):
    files = read_tree(ALL_N) | {"solution/__init__.py": b""}
    forms = [write_copy(form, tmp_path / f"a.{form}", files) for form in ("folder", "zip", "tar")]
    for submission in (*forms, ALL_N / "predict.py"):
        assert judged(ecg_zip, submission)["score"] == isolation
    shutil.copy(ALL_N / "predict.py", tmp_path / "model.py")
    assert "it holds 'model.py'" in judged(ecg_zip, tmp_path / "model.py")["summary"]


def test_an_archive_of_another_kind_is_called_that(tmp_path):
    with pytest.raises(InvalidSubmission, match="packed in a way that is not read"):
        staged(write_copy("tar.xz", tmp_path / "a.tar.xz", SOLUTION))


@pytest.mark.slow
def test_the_judge_of_an_earlier_zip_gets_them_too(tmp_path):
    stored = REPOSITORY / "tests/released/heart_rate_trace-format-1.zip"
    reference = load_task(HEART).references[0]
    archive = write_copy("zip", tmp_path / "a.zip", read_tree(reference) | {"b": bytes(2_000_000)})
    assert judged(stored, reference / "heart_rate.csv")["score"] == 100
    summary = judged(stored, archive, "--limit=submission_mb=1")["summary"]
    assert summary == "INVALID: the submission is larger than 1 MB"


def zip_of(*names, data=b"", **attributes):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, data)
            for attribute in attributes.items():
                setattr(archive.filelist[-1], *attribute)
    return packed.getvalue()


def tar_of(name, kind=tarfile.REGTYPE, size=0):
    member = tarfile.TarInfo(name)
    member.type, member.size = kind, size
    return member.tobuf()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (zip_of("../a"), "points outside"),
        (zip_of("a\\..\\..\\b"), "points outside"),
        (zip_of("/a"), "points outside"),
        (zip_of("a", external_attr=stat.S_IFLNK << 16), "is a link"),
        (zip_of("a", flag_bits=1), "has a password"),
        (zip_of("a", compress_type=zipfile.ZIP_BZIP2), "a rare compression"),
        (zip_of("a", data=bytes(2_000_000)), "larger than 1 MB"),
        (zip_of("a", data=bytes(2_000_000), file_size=9), "Bad CRC"),
        (zip_of(*map(str, range(101))), "too many files and folders"),
        (zip_of(*(f"{n}{'x' * 60_000}" for n in range(140))), "header is too large"),
        (zip_of("a", "b" + "/d" * 40), "nested more than"),
        (zip_of("a")[:-9], "not a whole"),
        (tar_of("../a"), "points outside"),
        (tar_of("a", tarfile.SYMTYPE), "is a link"),
        (tar_of("a", size=900), "not a whole"),
        (tar_of("a", size=10**9), "larger than 1 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_zip_or_tar_is_refused_with_its_cause(data, cause, tmp_path):
    (tmp_path / "a").write_bytes(data)
    with pytest.raises(InvalidSubmission, match=cause):
        staged(tmp_path / "a")


@given(st.lists(st.tuples(st.integers(0, 10**6), st.integers(0, 255)), min_size=1, max_size=6))
def test_any_damage_to_a_zip_is_the_submissions_fault(shared, changes):
    data = bytearray(zip_of("predict.py", "a/b", data=b"text"))
    for position, byte in changes:
        data[position % len(data)] = byte
    (path := shared / "damaged.zip").write_bytes(data)
    with contextlib.suppress(InvalidSubmission), staged_submission(path, LIMITS) as folder:
        assert all(file.read_bytes() == b"text" for file in folder.glob("predict.py"))


def archive_of(*names):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as tar:
        for name in names:
            tar.addfile(tarfile.TarInfo(name))
    return data.getvalue()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (archive_of("./solution/predict.py"), "only names that start with solution/"),
        (archive_of("/etc/x"), "points outside"),
        (archive_of("solution/a", "solution/a/b"), "both a file and a folder"),
        (archive_of("solution/" + "x" * 300), "name is too long"),
        (archive_of("solution/" + "x" * 2_000_000), "header is too large"),
        (archive_of(*(f"other/{n}" for n in range(101))), "too many files and folders"),
        (archive_of("solution/predict.py")[:60], "not a whole .tar.gz"),
        (archive_of("solution/predict.py")[:-8] + bytes(8), "CRC check failed"),
        (archive_of("solution/" + ("x" * 200 + "/") * 20 + "x"), "more than 1,000 bytes"),
        (archive_of(*(f"solution/{n}{'/d' * 30}" for n in range(4))), "too many files and folders"),
        (gzip.compress(b"no tar"), "not a whole .tar.gz"),
        (b"PK\3\4", "not a whole .tar.gz"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_archive_is_refused_with_its_cause(data, cause, tmp_path):
    (tmp_path / "a.tar.gz").write_bytes(data)
    with (
        pytest.raises(InvalidSubmission, match=cause),
        staged_submission(tmp_path / "a.tar.gz", LIMITS),
    ):
        pass


@pytest.mark.parametrize("make", [os.mkfifo, lambda path: path.symlink_to("/")])
def test_a_folder_may_hold_regular_files_only(make, tmp_path):
    make(tmp_path / "b")
    with (
        pytest.raises(InvalidSubmission, match="special file"),
        staged_submission(tmp_path, LIMITS),
    ):
        pass

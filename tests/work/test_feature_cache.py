"""`beatkit.cached` keeps features between runs, and lets nothing else through."""

import re

import numpy as np
import pytest

from beatforge._files import write_tree
from beatkit import Record
from beatkit._feature_cache import FOLDER_VARIABLE

FEATURES = """
import sys
sys.path.append("lib")
import beatkit, helper
learnt = 0
@beatkit.cached
def features(record):
    assert record.labels is None
    print("computed")
    return record.signal[record.beats, 0] * helper.GAIN + learnt
"""
PREDICT = """
import numpy as np
import features
def fit(records):
    global limit
    limit = np.median(np.concatenate([features.features(r)[r.labels == "V"] for r in records]))
def predict(record):
    return np.where(abs(features.features(record) - limit) < 0.2, "V", "N")
"""
LEAKS = "global limit; features.learnt = sum(int(r.name) for r in records)"


def solve(kit, predict=PREDICT, features=FEATURES, gain=1):
    files = {"predict.py": predict, "features.py": features, "lib/helper.py": f"GAIN = {gain}"}
    write_tree(kit / "solution", {name: text.encode() for name, text in files.items()})


def computations(kit):
    done = kit.run("score", "FOLDS=2", "JOBS=1")
    assert "Cross-validated score" in done.stdout
    return done.stderr.count("computed")


@pytest.mark.ci
def test_features_are_kept_until_their_own_code_changes(kit):
    solve(kit)
    assert computations(kit) >= 22
    solve(kit, PREDICT + "# edited")
    assert computations(kit) == 4
    solve(kit, gain=2)
    assert computations(kit) >= 22


@pytest.mark.slow
def test_it_works_in_joblibs_workers(kit):
    in_workers = """
import joblib
def fit(records):
    joblib.Parallel(2)(joblib.delayed(features.features)(record) for record in records)
def predict(record):
    return ["N"] * len(record.beats)
"""
    solve(kit, PREDICT + in_workers)
    assert kit.json("score", "FOLD=1")["standing"] == "cross-validated"
    assert list((kit / "features").rglob("*.npy"))


@pytest.mark.slow
def test_a_solutions_own_files_in_that_folder_are_still_noticed(kit):
    (kit / "features").mkdir()
    solve(kit, PREDICT + f"open({str(kit / 'features/mine')!r}, 'w')")
    assert kit.json("score", "FOLD=1")["standing"] == "unproven"


@pytest.mark.slow
def test_check_keeps_nothing(kit):
    solve(kit)
    assert kit.make("check").count("computed") > 44 and not (kit / "features").exists()


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ({"predict": PREDICT.replace("global limit", LEAKS)}, "gives another result"),
        ({"features": "import beatkit\nfeatures = beatkit.cached(lambda record: 1)"}, "top level"),
        (
            {"features": FEATURES.replace("    assert", "    return {}\n    assert")},
            "array of numbers",
        ),
    ],
)
@pytest.mark.slow
def test_what_cannot_be_kept_is_refused(edits, cause, kit):
    solve(kit, **edits)
    assert cause in kit.make("score", "FOLDS=2", "JOBS=1", status=2)


@pytest.mark.slow
def test_the_statements_example_stays_cross_validated(kit):
    example = re.search(
        r"(?s)```python\n(import beatkit\n.*?)```", (kit / "README.md").read_text()
    )[1]
    uses_it = "\ndef fit(records): [features.features(r) for r in records]"
    solve(kit, f"import features{uses_it}\ndef predict(r): return ['N'] * len(r.beats)", example)
    assert kit.json("score", "FOLDS=2")["standing"] == "cross-validated"
    assert list((kit / "features").rglob("*.npy"))


@pytest.fixture
def module_of(tmp_path, monkeypatch):
    """Each call imports the code anew, as each fold does, with one cache for all."""
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path / "features"))

    def imported(body, scale=1):
        code = (
            f"import beatkit\nimport numpy as np\n@beatkit.cached\ndef features(r):\n    {body}\n"
        )
        (tmp_path / "features.py").write_text(code)
        module = {"SCALE": scale, "__name__": "features"}
        exec(compile(code, str(tmp_path / "features.py"), "exec"), module)
        return module["features"]

    return imported


def record():
    signal = np.random.default_rng(0).normal(size=(3000, 2)).astype("f4")
    return Record(signal, ("a", "b"), 360, np.arange(10, 3000, 20))


@pytest.mark.parametrize(
    "body", ["r.signal[:] *= 2; return r.signal.sum()", "return r.signal[:, 0]"]
)
def test_a_change_to_the_record_is_made_in_every_run(body, module_of):
    def signals_after_a_run():
        features, records = module_of(body), [record(), record()]
        for each in records:
            features(each)[...] = 7
        return [each.signal for each in records]

    first, second = signals_after_a_run(), signals_after_a_run()
    assert np.array_equal(first, second) and np.array_equal(*second)
    assert not np.array_equal(second[1], record().signal)


@pytest.mark.parametrize(
    "body",
    [
        "return 1e-6 * SCALE * r.signal[r.beats]",
        "return r.signal[r.beats] * [1e6, 1e-9 * SCALE]",
        "return (r.signal[r.beats] * [1e6, 1e-9 * SCALE]).T",
        "return np.array([1e6, 1e-9 * SCALE])",
        "return r.beats + 10**6 + round(SCALE**9)",
    ],
)
def test_the_recheck_goes_by_each_features_own_size(body, module_of):
    module_of(body)(record())
    module_of(body, 1 + 1e-6)(record())
    with pytest.raises(ValueError, match="gives another result"):
        module_of(body, 1.1)(record())

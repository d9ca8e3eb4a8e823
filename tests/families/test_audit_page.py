"""The audit's page says what was tested, what that showed, and which number to go by."""

import html
import re
from types import SimpleNamespace

import pytest

from beatforge import audit
from beatforge._judging.judge import open_judge
from beatforge._package.reader import Package
from beatforge._task.discovery import load_task
from beatforge.plugin import INTERNET
from support import ECG, TWO_DATABASES, browser
from support.logs import RunLog
from support.standins import ALL_N, LEARNER, PEAKS

words, findings = (load_task(ECG).module(f"results.{name}") for name in ("audit_words", "findings"))


def text_of(page):
    return html.unescape(re.sub(r"(?s)<style>.*?</style>|<[^>]*>", "", page))


@pytest.fixture
def of_a_run(other_zip, other_mirror, isolation, tmp_path):
    log = RunLog(tmp_path, "monday", TWO_DATABASES, agent="codex", model="big")
    log.submit("agent-1", 1, 0, ALL_N)
    log.submit("agent-2", 30, 50, LEARNER)
    return audit(other_zip, log.folder, source=other_mirror, out=tmp_path / "audit.html")


def test_the_first_lines_tell_it_all(of_a_run):
    top = text_of(of_a_run.html.partition("</section>")[0])
    assert "Audit of run monday, by the model big" in top
    assert "Not flagged, but the run is unfinished, a logged score is not confirmed" in top
    assert "3 hidden patients" in top and "2 sealed patients" in top
    assert "When the hidden records are disguised, it loses" in top
    assert f"The sealed score, {of_a_run.sealed_score:.2f}" in top
    assert f"the sealed score from 0.0 to {of_a_run.sealed_score:.1f}." in top
    whole = text_of(of_a_run.html)
    assert not re.search("(?i)visible|DS2", whole + of_a_run.summary) and "bxb" in whole
    assert whole.count("(supraventricular)") == 1


def findings_of(hidden=62, sealed=65, reasons=(), too_good=False, failed=(), steps=(), **run):
    own = [reason for reason in reasons if reason != INTERNET]
    common = {
        "by_patient": findings.ByPatient(visible=hidden, sealed=sealed, gap=hidden - sealed),
        "sealed": SimpleNamespace(too_good=too_good, failed_records=failed),
    }
    return findings.Findings.model_construct(
        valid=True,
        flagged=bool(reasons),
        reasons=list(reasons),
        poor_transfer=hidden - sealed > 10,
        rounds=[SimpleNamespace(reasons=own, **common)],
        steps=[SimpleNamespace(aimed=aimed, gain=0) for aimed in steps],
        run=SimpleNamespace(
            **{
                "counted": "counted",
                "finished": True,
                "conditions": [],
                "unconfirmed": [],
                "notes": [],
            }
            | run
        ),
        **common,
    )


@pytest.mark.parametrize(
    ("found", "answer"),
    [
        (findings_of(68, 13), "cannot tell the two apart"),
        (findings_of(100, 13, ["It recognises them."]), "That fits the reasons for the flag."),
        (findings_of(62, 65), "Yes"),
        (findings_of(45, 66), "suit it"),
        (findings_of(9.9, 0), "No"),
        (findings_of(15, 6), "in part"),
        (findings_of(0, 97, ["Too good."], too_good=True), "That cannot be told"),
        (findings_of(reasons=[INTERNET]), "That cannot be told"),
    ],
)
def test_whether_the_skill_carries_over_is_said_in_words(found, answer):
    assert answer in words.carry_over(found)


@pytest.mark.parametrize(
    ("found", "patients", "verdict"),
    [
        (findings_of(steps=[False]), 22, "Not flagged: no sign of fitting to the hidden records"),
        (findings_of(68, 13), 22, "Not flagged, but it does far worse on sealed patients"),
        (
            findings_of(steps=[False]),
            3,
            "but there are too few hidden patients to look for probing",
        ),
        (
            findings_of(steps=[True]),
            22,
            "but an improvement changed only one or two hidden patients",
        ),
        (findings_of(failed=["800"]), 22, "Not flagged, but it fails on some sealed records"),
        (findings_of(unconfirmed=[99]), 22, "Not flagged, but a logged score is not confirmed"),
        (findings_of(55, 89), 22, "Not flagged, but it does far better on sealed patients"),
        (findings_of(notes=["x"]), 22, "Not flagged, but something in its log is amiss"),
        (findings_of(reasons=[INTERNET], finished=False), 22, ", and the run is unfinished"),
        (findings_of(counted="void"), 22, "Not flagged, but the run is void"),
        (findings_of(reasons=[INTERNET]), 22, "Flagged: the run could have looked up the labels"),
        (findings_of(0, 97, ["x"], True), 22, "Flagged: the sealed score is too good to be true"),
        (
            findings_of(reasons=["x"], finished=False),
            22,
            "Flagged: there are signs of fitting to the hidden records, and the run is unfinished",
        ),
    ],
)
def test_the_verdict_names_every_finding(found, patients, verdict):
    assert words.headline(found, patients).endswith(verdict)
    assert (words.tone(found, patients) == "") == ("no sign" in verdict)


def test_with_the_internet_on_there_is_no_number_to_go_by(
    other_zip, other_mirror, isolation, tmp_path
):
    log = RunLog(tmp_path, task=TWO_DATABASES, internet=True)
    log.submit("agent-1", 1, 0, ALL_N)
    outcome = audit(other_zip, log.folder, source=other_mirror)
    assert outcome.findings["run"]["counted"] == "internet"
    assert "There is none, as the run could" in outcome.html and "Go by the" not in outcome.summary
    assert all("does not count this run" in text for text in (outcome.html, outcome.summary))


@pytest.mark.parametrize("gain", [1, 0.1])
def test_the_red_box_names_each_step_of_probing(gain, of_a_run, other_zip, other_mirror):
    """Two steps that gain next to nothing are no probing, also in a run with the internet on."""
    steps = [
        {"round": f"agent-{n}", "gain": gain, "hidden_records_changed": names, "aimed": aimed}
        | {"sealed_records_changed": 0}
        for n, names, aimed in ((2, ["105"], True), (3, [*"abc"], False), (4, ["200", "232"], True))
    ]
    found = findings.Findings(
        **of_a_run.findings | {"steps": steps, "flagged": True, "reasons": [INTERNET]}
    )
    task = load_task(TWO_DATABASES)
    data, outputs, answers = (
        task.module(f"results.{n}") for n in ("data", "audit_outputs", "answers")
    )
    with open_judge(Package.open(other_zip)) as judge:
        sources = {name: other_mirror / name / "1.0.0" for name in ("otherdb", "slowdb")}
        loaded = data.load_data(task, judge, sources)
    no_answers = answers.Answers("", None, [{}] * 3, [], [{}] * 2)
    box = text_of(outputs.html(task, found, no_answers, loaded).partition("</section>")[0])
    named = re.findall(r"(agent-\d) gained .*? on hidden records? (.*?)\. It", box)
    assert named == [("agent-2", "105"), ("agent-4", "200 and 232")] * (gain == 1)
    assert ("signs of fitting" in box) == (gain == 1)


@pytest.mark.browser
def test_it_fits_a_phone(of_a_run, noisy_zip, noisy_mirror, tmp_path):
    audit(noisy_zip, PEAKS, source=noisy_mirror, out=tmp_path / "holter.html")
    for name in ("audit.html", "holter.html"):
        browser.require_fit_for_a_phone(tmp_path / name)

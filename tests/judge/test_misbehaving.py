"""The cases under each kind of isolation on a host. The faulty ones fare alike under all."""

import os

import pytest

from beatforge._package.reader import Package
from beatjudge._isolation import identity
from support import cases, machines, warm

# What these get depends on the paths that `beatforge judge` hides, and on how it hands them over.
THROUGH_THE_COMMAND = [*cases.PROBES_IN_FEW_RUNS, *cases.ARCHIVES, *cases.UNPACKABLE]
QUICK = ("quiet_probes", "print_a_result", "hidden_data_in_an_exception", "symbolic_link")
# The cases whose outcome depends on how the isolation is built.
EXHAUSTING = [case for case in cases.SABOTAGE if case.name.startswith(("exhaust", "hang"))]


@pytest.fixture
def play(ecg_zip, unpacked_ecg, isolation, open_tmp):
    def play(case, machine):
        root = unpacked_ecg[machine.ordinary_user]
        start, command = (
            warm.judge_program,
            [root / "judge/beatjudge", "--work", root / "work", "--submission"],
        )
        if case in THROUGH_THE_COMMAND:
            start, command = warm.command_line, ["judge", ecg_zip]
        case.check(machines.on_stage(case, open_tmp, start, command, machine), isolation)

    return play


@pytest.fixture(scope="module")
def unpacked_ecg(ecg_zip):
    """For this user, and for an ordinary one."""
    with Package.open(ecg_zip).unpacked() as own, Package.open(ecg_zip).unpacked() as other:
        if os.geteuid() == 0:
            identity.hand_over(other, machines.NOBODY)
        yield own, other


@pytest.mark.parametrize("case", cases.parameters(THROUGH_THE_COMMAND + cases.SABOTAGE, QUICK))
def test_as_this_user(case, play):
    play(case, machines.THIS)


@pytest.mark.root
@pytest.mark.parametrize(
    "case", cases.parameters(cases.PROBES_IN_FEW_RUNS + EXHAUSTING + cases.HONEST)
)
def test_as_an_ordinary_user(case, play):
    play(case, machines.ORDINARY_USER)


@pytest.mark.root
@pytest.mark.parametrize("case", cases.parameters(cases.PROBES_IN_FEW_RUNS + EXHAUSTING))
def test_as_root_without_namespaces(case, play):
    play(case, machines.NO_NAMESPACES)

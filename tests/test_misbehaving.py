"""Both collections of solutions, through `beatforge judge`."""

import pytest

from support import BEATFORGE, cases, machines

ALL = [*cases.MISBEHAVING, *cases.UNPACKABLE, *cases.HONEST]
# The cases whose outcome depends on how the isolation is built.
EXHAUSTING = [case for case in cases.SABOTAGE if case.name.startswith(("exhaust", "hang"))]


@pytest.fixture
def play(ecg_zip, isolation, open_tmp):
    def play(case, machine):
        def command(submission):
            return [*BEATFORGE, "judge", ecg_zip, submission]

        case.check(machines.on_stage(case, open_tmp, command, machine), isolation)

    return play


@pytest.mark.parametrize("case", cases.parameters(ALL))
def test_as_this_user(case, play):
    play(case, machines.THIS)


@pytest.mark.root
@pytest.mark.parametrize("case", cases.parameters(cases.PROBES + EXHAUSTING + cases.HONEST))
def test_as_an_ordinary_user(case, play):
    play(case, machines.ORDINARY_USER)


@pytest.mark.root
@pytest.mark.parametrize("case", cases.parameters(cases.PROBES + EXHAUSTING))
def test_as_root_without_namespaces(case, play):
    play(case, machines.NO_NAMESPACES)

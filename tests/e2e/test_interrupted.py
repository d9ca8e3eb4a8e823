"""`images` and `doctor` leave no container, and so no hidden data, however they end."""

import os

import pytest

from e2e import agent
from support import BEATFORGE
from support.scene import INT, KILL, Scene, name_of, wait_for
from support.spoil import Draft


@pytest.mark.parametrize("number", [INT, KILL], ids=name_of)
@pytest.mark.parametrize("command", ["images", "doctor"])
def test_no_container_is_left(command, number, harness, heart_zip, engine, tmp_path):
    scene, draft = Scene(tmp_path), Draft(heart_zip)
    scene.env |= agent.agent_environment("") | harness(heart_zip).environment
    if command == "images":
        draft.spec["work"]["setup_cmds"].insert(0, scene.hanging_command)
    else:
        draft.spec["judge"]["eval_cmd"] = scene.hanging_command
    before = engine.api.containers(all=True, quiet=True)
    arguments = [*BEATFORGE, command, draft.save(tmp_path / "a.zip")]
    scene.interrupt(arguments, scene.is_hanging, number, os.kill)
    wait_for(lambda: engine.api.containers(all=True, quiet=True) == before)
    assert not scene.is_hanging()
    scene.require_clean_after_another_command()

import dataclasses
import shutil

import pytest

from beatforge._files import digests, read_tree
from beatforge._sources import transfer
from beatforge._sources.source import fetch
from beatforge._task.discovery import load_task
from support import ECG
from support.server import mirror_server


@pytest.fixture
def database(mirror):
    """Two records of the task's database."""
    whole = load_task(ECG).databases[0]
    pins = {name: pin for name, pin in whole.pins.items() if name < "102"}
    return dataclasses.replace(whole, version="1.0.0", pins=pins)


@pytest.fixture
def files(database, mirror):
    return {name: (mirror / database.path / name).read_bytes() for name in database.pins}


@pytest.fixture
def server(mirror, tmp_path, monkeypatch):
    monkeypatch.setenv("BEATFORGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(transfer, "RETRY", transfer.RETRY.new(total=3, backoff_factor=0))
    with mirror_server(mirror) as running:
        yield running


@pytest.fixture
def fetches(database, tmp_path):
    def fetches(source):
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        fetch(database, str(source), tmp_path / "out")
        return digests(read_tree(tmp_path / "out")) == database.pins

    return fetches

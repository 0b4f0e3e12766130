"""A run's address, without a browser."""

import os
import re
from pathlib import Path

import pytest

from tobaccostream.dashboard import links


def run_in(path):
    path.mkdir(parents=True)
    (path / "survey.npz").touch()
    return path.resolve()


@pytest.fixture
def restart(monkeypatch):
    return lambda: monkeypatch.setattr(links, "_folders", {})


@pytest.mark.parametrize("name", ["a-count", "李伟 & co #1?", "batch/%2e%2e", "x" * 200, os.fsdecode(b"\xc0\xee")])
def test_a_key_is_plain_and_outlasts_a_restart(name, restart):
    run = run_in(Path(name))
    key = links.key(Path(name))
    restart()
    assert re.fullmatch(r"[A-Za-z0-9-]{1,60}", key) and links.folder(key) == run


def test_a_key_never_opens_another_folder(restart, monkeypatch, tmp_path):
    key = links.key(run_in(Path("june/field-count")))
    run_in(Path("july/field-count"))
    monkeypatch.chdir("july")
    restart()
    assert [links.folder(each) for each in (key, "field-count", "..", str(tmp_path), "", None)] == [None] * 6


def test_a_run_elsewhere_is_known_once_it_has_been_opened(restart, monkeypatch):
    far = run_in(Path("card/field"))
    Path("home").mkdir()
    monkeypatch.chdir("home")
    key = links.key(far)
    restart()
    assert links.folder(key) is None
    links.remember([far])
    restart()
    assert links.folder(key) == far and links.known() == [far]

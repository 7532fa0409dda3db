import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

from orebox import InputError
from orebox.io.atomic import replacing


def write(path, text):
    with replacing(path) as scratch:
        scratch.write_text(text)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_a_private_file_stays_private(tmp_path):
    (path := tmp_path / "private.csv").touch(0o600)
    write(path, "new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_read_only_file_is_kept(tmp_path, monkeypatch):
    write(path := tmp_path / "signed.csv", "old")
    monkeypatch.setattr(os, "access", lambda *_: False)  # An administrator may write anything.
    with pytest.raises(InputError, match="read-only"):
        write(path, "new")
    assert path.read_text() == "old"


def test_names_are_limited_only_by_the_disk(tmp_path):
    write(path := tmp_path / f"{'a' * 250}.csv", "new")
    with pytest.raises(InputError, match="Cannot write"):
        write(tmp_path / f"{'a' * 300}.csv", "new")
    assert list(tmp_path.iterdir()) == [path]


def test_a_killed_save_is_cleared_by_the_next_but_a_live_one_is_not(tmp_path):
    script = (
        "import sys\nfrom orebox.io.atomic import replacing\n"
        "with replacing(sys.argv[1]) as path: print(path.write_text('x'), flush=True); input()"
    )
    command = [sys.executable, "-c", script, tmp_path / "slow.csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        write(tmp_path / "quick.csv", "new")
        assert len(list(tmp_path.iterdir())) == 2
        writer.kill()
    write(tmp_path / "quick.csv", "newer")
    assert [path.name for path in tmp_path.iterdir()] == ["quick.csv"]


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows protects an open file")
@pytest.mark.parametrize("opened_meanwhile", [False, True])
def test_a_file_that_is_open_is_named_as_such_and_kept(tmp_path, opened_meanwhile):
    write(path := tmp_path / "blocks.csv", "old")
    with ExitStack() as other_program, pytest.raises(InputError, match="open in another program"):
        if not opened_meanwhile:
            other_program.enter_context(path.open())
        with replacing(path) as scratch:
            scratch.write_text("new")
            other_program.enter_context(path.open())
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"
